import { once } from 'node:events';
import { expect, test } from 'vitest';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { endOrphan } from '../../src/tools/processes/processes.ts';
import { workbench } from './workbench.ts';

async function service(script: string) {
  const w = workbench();
  const { workDir, env } = w;
  const { signal } = new AbortController();
  const argv = ['sh', '-c', script, 'a-secret-argument'];
  return { w, process: await w.processes.startService({ label: 'echo', argv, env, workDir, signal }) };
}

test('a service is talked to over stdio, with its stderr apart, and is no work', async () => {
  const { w, process } = await service('echo oops >/dev/stderr; cat; exit 3');
  const { stdin, stdout } = process.pipes;
  stdin.write('hello\n');
  expect(String(await once(stdout, 'data'))).toBe('hello\n');
  expect(w.processes.list()).toEqual([]);
  expect(JSON.stringify(w.started)).not.toContain('a-secret-argument');
  stdin.end();
  expect(await process.finished).toMatchObject({ cause: 'exited', code: 3, gone: true });
  expect(process.output.take().text).toBe('oops\n');
  expect(w.ended).toEqual(w.started);
});

test("a service's whole group ends with it", async () => {
  const { w } = await service('sleep 60 & echo $! > pid; wait');
  const pid = await w.pidIn('pid');
  expect(await w.processes.end(() => true)).toMatchObject([{ gone: true }]);
  expect(startTimeOf(pid)).toBeUndefined();
});

test('the next Host ends a service that outlived the last', async () => {
  const { w } = await service('echo $$ > pid; exec sleep 60');
  const pid = await w.pidIn('pid');
  w.processes.abandon();
  expect(await endOrphan(w.started[0]!)).toBe(true);
  expect(startTimeOf(pid)).toBeUndefined();
});
