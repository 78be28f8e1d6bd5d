import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readStored } from '../proof/stored.ts';
import { saveFile } from '../support/files.ts';
import { openHost } from '../support/host.ts';
import { call, calling, resultsIn } from '../support/requests.ts';
import { bash } from './permissions-world.ts';

const job = calling(bash('echo begun; until [ -e go ]; do sleep 0.02; done; exit 3', { background: true }));
const waiting = (request) => {
  const jobId = /jobId "(\w+)"/.exec(resultsIn(request)[0].text)?.[1];
  return calling(call('job_output', { jobId, waitMs: 600_000 }));
};
const timesTold = (request) => JSON.stringify(request.messages).split('has ended. Exit code 3.').length - 1;

async function hostWith(...replies) {
  const script = async (request) => {
    const next = replies.shift() ?? { text: 'ok' };
    return typeof next === 'function' ? next(request) : next;
  };
  const host = await openHost({ config: { permissionMode: 'full-access' }, script });
  return {
    ...host,
    endJob: () => saveFile(join(host.workDir, 'go'), ''),
    untilWaiting: () =>
      host.until(({ items }) =>
        items.some(({ tool }) => tool?.name === 'job_output' && tool.status === 'executing'),
      ),
  };
}

test('steering ends a wait and leaves the job, whose end wakes the next wait and needs no notice', async () => {
  const host = await hostWith(job, waiting, waiting);
  const { runId } = await host.submit('go');
  await host.untilWaiting();
  await host.submit('still there?', { delivery: 'steer', targetRunId: runId });
  expect(resultsIn(await host.model.request(3))[1].text).toMatch(/Still running/);
  host.endJob();
  await host.client.runs.await(runId!);
  expect(resultsIn(host.model.requests[3])[2].text).toMatch(/\[Exit code 3\.\]$/);
  await host.say('more');
  expect(timesTold(host.model.requests.at(-1))).toBe(0);
});

test('a job that ends during other work is told once, in the next request', async () => {
  const look = calling(call('glob', { pattern: '*' }));
  const meanwhile = async () => {
    host.endJob();
    await expect
      .poll(async () => (await readStored(host.homeDir)).processes, { timeout: 15_000 })
      .toEqual([]);
    return look;
  };
  const host = await hostWith(job, meanwhile, look);
  await host.say('go');
  expect(host.model.requests.map(timesTold)).toEqual([0, 0, 1, 1]);
});

test('a job that ends in an idle Session is shown at once, and starts no Run', async () => {
  const host = await hostWith(job);
  await host.say('go');
  host.endJob();
  await host.until(({ items }) => items.some(({ text }) => /job has ended.*Exit code 3/.test(text)));
  expect([host.view().session.status, host.model.requests.length]).toEqual(['idle', 2]);
  await host.say('and?');
  expect(timesTold(host.model.requests[2])).toBe(1);
});
