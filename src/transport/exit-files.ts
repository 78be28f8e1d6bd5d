import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type ExitRecord, exitRecord } from '../contract/exit.ts';
import type { ClientInfo } from '../contract/methods/host.ts';
import { replaceFile } from '../system/replace-file.ts';
import { codeOf } from '../system/system-error.ts';
import type { ProfilePaths } from './profile.ts';

/** A client's lasting identity. Only this hash is kept, and a wrong secret is simply somebody else. */
export function clientIdOf({ instanceId, instanceSecret }: ClientInfo = {}): string | undefined {
  return instanceId && instanceSecret ? hashOf(JSON.stringify([instanceId, instanceSecret])) : undefined;
}

/** The copy that can be read with no Host running. */
export function publishExit({ exits }: ProfilePaths, record: ExitRecord): Promise<void> {
  const path = join(exits, record.clientId, `${hashOf(record.receipt.requestId)}.json`);
  return replaceFile(path, JSON.stringify(record), 0o600);
}

export async function readPublishedExits({ exits }: ProfilePaths, clientId: string): Promise<ExitRecord[]> {
  const folder = join(exits, clientId);
  const names = await readdir(folder).catch((error) =>
    codeOf(error) === 'ENOENT' ? [] : Promise.reject(error),
  );
  const records: ExitRecord[] = [];
  for (const name of names.filter((each) => /^\w+\.json$/.test(each))) {
    records.push(exitRecord.parse(JSON.parse(await readFile(join(folder, name), 'utf8'))));
  }
  return records.sort((a, b) => a.receipt.requestedAt - b.receipt.requestedAt);
}

function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
