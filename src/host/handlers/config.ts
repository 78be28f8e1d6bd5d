import { configError } from '../../contract/errors.ts';
import { hidden, hideSecrets } from '../config/hide.ts';
import { reload } from '../config/reload.ts';
import { entriesOf } from '../config/sources.ts';
import { type HandlerContext, handle, storedProject } from './handler.ts';

export const configHandlers = handle({
  'config.read'(_, call) {
    const { path, value } = call.host.environment.file.read();
    return { path, value: shown(value, call) };
  },

  async 'config.readEffective'({ projectId }, call) {
    const { environment } = call.host;
    const file = (
      projectId ? environment.of(await storedProject(call.host, projectId)) : environment
    ).fileInForce();
    const value = shown(file.current(), call);
    return { value, entries: entriesOf(value, file.layers()), restartNeeded: environment.restartNeeded() };
  },

  async 'config.patch'({ patch }, call) {
    const { environment } = call.host;
    if (JSON.stringify(patch).includes(hidden)) {
      throw configError(
        `The config was not changed: ${hidden} would be written over a secret. Leave that key out.`,
      );
    }
    const { checkPatch } = await import('../config/set-up.ts');
    const { path, value } = await environment.file.patch(patch, (next) =>
      checkPatch(environment, patch, next),
    );
    await reload(call.host);
    return { path, value: shown(value, call), restartNeeded: environment.restartNeeded() };
  },

  'config.reload': async (_, { host }) => ({
    restartNeeded: host.environment.restartNeeded(),
    issues: await reload(host),
  }),

  'hooks.list': async ({ projectId }, { host }) =>
    host.features.hooks.list(projectId ? await storedProject(host, projectId) : undefined),

  'catalog.models': async (params, { host, client }) =>
    (await import('../config/catalog.ts')).models(host, params, client.greeting?.env),

  'catalog.probe': async (params, { host, client }) =>
    (await import('../config/catalog.ts')).probe(host, params, {
      owner: client.id,
      env: client.greeting?.env,
    }),

  'catalog.providers': async (_, { host, client }) =>
    (await import('../config/catalog.ts')).providers(host, client.greeting?.env),

  'catalog.try': async (params, { host, client }) =>
    (await import('../config/set-up.ts')).tryProvider(host.environment, params, client.greeting?.env),

  async 'catalog.save'(params, { host, client }) {
    const { saveProvider } = await import('../config/set-up.ts');
    // Or two at once could leave one's key with the other's address.
    const kept = await host.locks.hold(`provider ${params.provider}`, () =>
      saveProvider(host.environment, params, client.greeting?.env),
    );
    await reload(host);
    return kept;
  },

  'auth.login': ({ provider, key }, { host: { environment }, client }) =>
    environment.keys.login(environment.provider(provider).name, key, client.greeting?.env),

  'auth.logout': ({ provider }, { host, client }) =>
    host.environment.keys.logout(provider, client.greeting?.env),
});

function shown<Value>(value: Value, { host, client }: HandlerContext): Value {
  return hideSecrets(value, host.environment.secrets(client.greeting?.env).values);
}
