import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { Output } from '../../src/tools/processes/output.ts';
import { refusal, workbench } from './workbench.ts';

async function startJob(w, command: string, overrides = {}): Promise<string> {
  const { text } = await w.call('bash', { command, background: true }, overrides);
  return /jobId "(\w+)"/.exec(text)?.[1] ?? expect.fail(text);
}

test('a job gives each piece of output once, and then its end', async () => {
  const w = workbench();
  const jobId = await startJob(w, 'echo one; echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo two');
  await w.pidIn('pid');
  expect((await w.call('job_output', { jobId })).text).toBe('one\n[Still running.]');
  w.put('go', '');
  expect((await w.call('job_output', { jobId, waitMs: 20_000 })).text).toBe('two\n[Exit code 0.]');
  expect((await w.call('job_output', { jobId })).text).toBe('(no new output)\n[Exit code 0.]');
  expect(w.ended).toMatchObject([{ id: jobId, background: true }]);
});

test('a job outlives the Stop of a wait, is private to its Session, and ends by job_kill', async () => {
  const w = workbench();
  const stop = new AbortController();
  const jobId = await startJob(w, 'sleep 60 & echo $! > pid; wait', { signal: stop.signal });
  const pid = await w.pidIn('pid');
  const waiting = w.call('job_output', { jobId, waitMs: 600_000 }, { signal: stop.signal });
  stop.abort();
  expect((await waiting).text).toMatch(/Still running/);
  for (const name of ['job_output', 'job_kill']) {
    expect(await w.call(name, { jobId }, { sessionId: 'other' })).toMatchObject(refusal(/has no job/));
  }
  expect(startTimeOf(pid)).toBeDefined();
  expect(await w.call('job_kill', { jobId })).toMatchObject({ isError: false, unconfirmed: false });
  expect(startTimeOf(pid)).toBeUndefined();
});

test('running jobs are bounded, and `end` takes only those chosen', async () => {
  const w = workbench();
  for (let count = 0; count < limits.jobsPerSession; count++) await startJob(w, 'sleep 60');
  expect(await w.call('bash', { command: 'sleep 60', background: true })).toMatchObject(refusal(/job_kill/));
  const id = await startJob(w, 'sleep 60', { sessionId: 'other' });
  const ends = await w.processes.end((record) => record.sessionId === 'session');
  expect(ends.map(({ gone }) => gone)).toEqual(Array(limits.jobsPerSession).fill(true));
  expect(w.processes.list()).toMatchObject([{ id }]);
});

test('the oldest finished job is forgotten', async () => {
  const w = workbench();
  const ids = [];
  for (let count = 0; count <= limits.finishedJobs; count++) {
    ids.push(await startJob(w, 'true'));
    await w.call('job_output', { jobId: ids.at(-1), waitMs: 20_000 });
  }
  expect(w.processes.jobsOf('session').map((job) => job.process.record.id)).toEqual(ids.slice(1));
});

test('bounded output keeps a true start and end, and counts the rest', () => {
  const chunks = fc.array(
    fc.string({ unit: fc.constantFrom('a', 'é', '界', '😀'), maxLength: 90, size: 'max' }),
  );
  fc.assert(
    fc.property(chunks, (pieces) => {
      const output = new Output(200);
      for (const piece of pieces) output.append(piece);
      const [whole, { text }] = [pieces.join(''), output.take()];
      const [start = '', dropped = '0', end = ''] = text.split(/\n\[… (\d+) bytes dropped …\]\n/);
      expect([whole.startsWith(start), whole.endsWith(end)]).toEqual([true, true]);
      expect(Buffer.byteLength(start + end) + Number(dropped)).toBe(Buffer.byteLength(whole));
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(200);
    }),
    { seed: 1, numRuns: 500 },
  );
});
