import { expect, onTestFinished } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { createCli } from '../support/cli.ts';
import { startMockModel } from '../support/mock-model.ts';

export const never = new Promise(() => {});

export function gate() {
  let open = () => {};
  const promise = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}

export const jsonLines = ({ stdout }: { stdout: string }) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** The built command, set up to use a mock model. Every provider in `config` is that mock too. */
export function useWorld(built: { cli: string }) {
  return async (config: any = {}) => {
    const model = await startMockModel();
    onTestFinished(async () => {
      await model.close();
      expect(model.faults).toEqual([]);
    });
    const local = { protocol: 'openai-chat', baseUrl: model.url, contextWindow: 10_000_000 };
    const providers = Object.fromEntries(
      Object.entries<object>({ local: {}, ...config.providers }).map(([name, own]) => [
        name,
        { ...local, ...own },
      ]),
    );
    const cli = createCli(built, {
      provider: 'local',
      model: 'm',
      permissionMode: 'full-access',
      ...config,
      providers,
    });
    async function connect() {
      const client = await connectClient({ homeDir: cli.homeDir, profile: 'default' });
      onTestFinished(() => client.disconnect());
      return client;
    }
    return { cli, model, local, connect };
  };
}
