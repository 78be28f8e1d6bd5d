import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants, openSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';

/** Only another program can make one, and starting that takes as long as starting a command. So they come in growing batches. */
const largestBatch = 32;
let batchSize = 8;
/** The reading ends of pipes that no longer have a name. */
const spare: number[] = [];

/** Node's own "pipes" are sockets, on which Linux fails a script's `echo > /dev/stderr`. */
export async function realPipe(): Promise<{ stream: Readable; writeFd: number }> {
  let fd = spare.pop();
  for (; fd === undefined; fd = spare.pop()) await makeMore();
  const writeFd = openSync(`/proc/self/fd/${fd}`, constants.O_WRONLY);
  return { stream: new Socket({ fd, writable: false }), writeFd };
}

async function makeMore(): Promise<void> {
  const paths = Array.from({ length: batchSize }, () => join(tmpdir(), `troupe-${randomUUID()}`));
  batchSize = Math.min(batchSize * 2, largestBatch);
  await promisify(execFile)('/bin/sh', ['-c', 'command -p mkfifo -m 600 "$@"', 'sh', ...paths], { env: {} });
  try {
    for (const path of paths) spare.push(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  } finally {
    for (const path of paths) unlinkSync(path);
  }
}
