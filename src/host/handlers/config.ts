import { reload } from '../reload.ts';
import { handle } from './handler.ts';

export const configHandlers = handle({
  'config.read': (_, { host }) => host.environment.file.read(),

  async 'config.patch'({ patch }, { host }) {
    const file = await host.environment.file.patch(patch);
    await reload(host);
    return file;
  },

  'catalog.providers'(_, { host: { environment }, client }) {
    const chosen = environment.config().provider;
    return environment.providers().map((provider) => {
      const { name, protocol, baseUrl, model, contextWindow, apiKeyEnv } = provider;
      const keySource = environment.findKey(provider, client.greeting?.env).source;
      return { name, protocol, baseUrl, model, contextWindow, apiKeyEnv, keySource, chosen: name === chosen };
    });
  },

  async 'auth.login'({ provider, key }, { host: { environment } }) {
    await environment.keys.login(environment.provider(provider).name, key);
    return {};
  },

  'auth.logout': async ({ provider }, { host }) => ({
    removed: await host.environment.keys.logout(provider),
  }),
});
