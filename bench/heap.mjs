// Whether a Host gives back the memory of Sessions that unload. It runs embedded, in a process of its own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { dist } from './world.mjs';

export async function measure(_, report) {
  const child = fork(new URL(import.meta.url), ['--as-host'], { execArgv: ['--expose-gc'] });
  const [[early, late]] = await once(child, 'message');
  report('Heap after 1,000 turns, with every Session unloaded', early, 'MiB');
  report('  after 10,000', late / early, '×', 1.1);
}

async function heapsMiB() {
  const { createTestHost } = await import(join(dist, 'testing.js'));
  // The scripted model would keep every request.
  const quiet = { model: 'm', send: async () => ({ parts: [{ type: 'assistant', text: 'ok' }] }) };
  const host = await createTestHost({ config: { provider: 'quiet' }, host: { providers: { quiet } } });
  const { client, projectId, clock } = host;

  async function tenTurns() {
    const { id: sessionId } = await client.sessions.create({ projectId });
    for (let turn = 0; turn < 10; turn++) {
      const { runId } = await client.inputs.submit({ sessionId, inputId: `${turn}`, text: 'hello' });
      if ((await client.runs.await(runId)).phase !== 'completed') throw new Error('A turn failed.');
    }
  }
  async function heapAfter(turns) {
    for (let done = 0; done < turns; done += 200) await Promise.all(Array.from({ length: 20 }, tenTurns));
    await clock.advance(180_000);
    await client.sessions.search({ query: 'so that the index is up to date' });
    globalThis.gc();
    return process.memoryUsage().heapUsed / 2 ** 20;
  }
  const heaps = [await heapAfter(1000), await heapAfter(9000)];
  await host.close();
  return heaps;
}

if (process.argv.includes('--as-host')) process.send(await heapsMiB(), () => process.disconnect());
