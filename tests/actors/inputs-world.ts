import { gate, openHost } from '../support/host.ts';
import { call, calling, saidIn } from '../support/requests.ts';

export const todo = calling(call('todo_write', { todos: [] }));

/** A Session whose Run is held in its first request. `slow` is a tool that ends when the test says, Stop or not. */
export async function busyHost(first: object = { text: 'ok' }) {
  const [started, finish] = [gate(), gate()];
  const run = async () => {
    started.open();
    await finish;
    return 'slow is done';
  };
  const host = await openHost({
    script: () => ({ text: 'ok' }),
    host: { tools: [{ name: 'slow', description: '', inputSchema: { type: 'object' }, run }] },
  });
  host.model.script({ ...first, hold: true });
  const { runId } = await host.submit('first');
  await host.model.request(1);
  return {
    ...host,
    runId,
    finish,
    send: (text: string, delivery = 'after_turn') =>
      host.submit(text, {
        inputId: text,
        delivery,
        targetRunId: ['steer', 'redirect'].includes(delivery) ? runId : undefined,
      }),
    read: (inputId: string) => host.client.inputs.read(host.sessionId, inputId),
    inTool() {
      host.model.release();
      return started;
    },
    /** Once it is idle: the Inputs of each request. */
    async heard() {
      await host.until(({ session }) => session.status === 'idle');
      return host.model.requests.map((request) => saidIn(request).join(' '));
    },
  };
}
