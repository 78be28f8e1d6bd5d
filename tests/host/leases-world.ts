import { gate, openHost } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { call, calling, openMock } from '../support/requests.ts';

export const todo = calling(call('todo_write', { todos: [] }));
export const unavailable = { phase: 'failed', error: { kind: 'credential_unavailable' } };
export const lookup = {
  name: 'lookup',
  description: 'Finds an order.',
  inputSchema: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
};

/** A Host with keys of its own that a bound Run must never use, and three HTTP providers. */
export async function leaseHost(config = {}) {
  const keyed = { apiKeyEnv: 'MODEL_KEY' };
  const [main, spare, last] = await Promise.all([openMock(keyed), openMock(keyed), openMock(keyed)]);
  const providers = { main: main.provider, spare: spare.provider, last: last.provider };
  const host = await openHost({
    config: { provider: 'main', providers, sandbox: 'off', ...config },
    host: { env: { PATH: process.env.PATH, MODEL_KEY: 'key-of-the-host' } },
  });

  /** An app whose intents get whatever `binding` is at the time. */
  async function openApp() {
    const app = { binding: undefined, services: undefined, kinds: [] };
    const client = await host.connect({
      authorizeExecution({ kind }, services) {
        if (!app.services) {
          app.services = services;
          throw new Error('Only fetching the services.');
        }
        app.kinds.push(kind);
        return app.binding;
      },
    });
    await client.inputs.resume(host.sessionId).catch(() => {});
    return Object.assign(app, {
      client,
      submit: (text: string, more = {}) => host.submit(text, { inputId: text, ...more }, client),
      say: (text: string) => host.say(text, {}, client),
      async lend(resolve, { providers = ['main'], expiresAt = undefined } = {}) {
        const resolver = typeof resolve === 'string' ? () => resolve : resolve;
        const { id } = await app.services.credentials.registerScoped({ providers, expiresAt }, resolver);
        app.binding = { credential: { leaseId: id, mode: 'scoped', providers } };
        return id;
      },
      async offer(handler, descriptor = lookup) {
        const { id } = await app.services.hostTools.register([descriptor], { [descriptor.name]: handler });
        app.binding = { hostTools: { leaseId: id } };
        return id;
      },
    });
  }
  const keyOf = ({ headers }) => headers.authorization.replace('Bearer ', '');
  return {
    ...host,
    main,
    spare,
    last,
    openApp,
    app: await openApp(),
    keys: (mock = main) => mock.requests.map(keyOf),
    results: () =>
      main.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(textOf),
    /** Starts a Run whose first reply waits for the test. */
    async hold(app, reply = {}) {
      const hold = gate();
      main.script({ text: 'Wait', ...reply, hold });
      const { runId } = await app.submit('first');
      await host.until(({ items }) => items.at(-1)?.streaming);
      return { runId, release: hold.open };
    },
    /** Once it is idle: each request's key, and the Inputs that were new in it. */
    async served() {
      await host.until(({ session }) => session.status === 'idle');
      const said = main.requests.map(({ messages }) =>
        messages.filter(({ role }) => role === 'user').map(textOf),
      );
      return main.requests.map(
        (it, at) => `${keyOf(it)}: ${said[at].slice(said[at - 1]?.length ?? 0).join(' ')}`,
      );
    },
  };
}
