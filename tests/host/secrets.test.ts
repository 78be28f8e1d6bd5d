import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { allowOnce, openHost } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { call, calling, openMock, resultsIn } from '../support/requests.ts';

const key = 'sk-marked-0123456789abcdef';
const printEnv = calling(call('bash', { command: 'env | tee shell-env' }));
const keyed = { apiKeyEnv: 'MODEL_KEY' };
const shell = { permissionMode: 'full-access' } as const;

describe('a real daemon', () => {
  const built = useBuild();

  test.each(['lease', 'client env', 'login', 'Host env'])(
    'keeps a key from the %s to its requests',
    async (source) => {
      const mock = await openMock(keyed);
      const cli = createCli(built, { ...shell, provider: 'main', providers: { main: mock.provider } });
      const hostEnv = { OF_THE_STARTER: 'starter', ...(source === 'Host env' && { MODEL_KEY: key }) };
      expect((await cli.run(['daemon', 'start'], { env: hostEnv })).code).toBe(0);
      const { token } = cli.host();
      const inEnv = source === 'client env' && { MODEL_KEY: key, HEADER: `Bearer ${key}` };
      const client = await connectClient({
        homeDir: cli.homeDir,
        profile: 'default',
        env:
          source === 'Host env' ? undefined : { PATH: cli.env.PATH, MINE: 'mine', COPIED: token, ...inEnv },
        async authorizeExecution(_, { credentials }) {
          if (source !== 'lease') return undefined;
          const { id } = await credentials.registerScoped({ providers: ['main'] }, () => key);
          return { credential: { leaseId: id, mode: 'scoped', providers: ['main'] } };
        },
      });
      onTestFinished(() => client.disconnect());
      if (source === 'login') await client.auth.login({ provider: 'main', key });

      const { projectId } = await client.projects.register(cli.workDir);
      const { id: sessionId } = await client.sessions.create({ projectId });
      const seen = [];
      await client.sessions.observe(sessionId, (view) => seen.push(view), {
        onEvent: (event) => seen.push(event),
      });
      const echo = { error: { message: `Bad key: ${key}` } };
      mock.script(
        printEnv,
        { status: 503, headers: { 'retry-after': '0' }, body: `<html>${key}</html>` },
        { chunks: [echo] },
        { status: 401, body: echo },
      );
      const run = await client.runs.await(
        (await client.inputs.submit({ sessionId, inputId: 'a', text: 'go' })).runId,
      );
      expect(run.error).toEqual({
        kind: 'auth',
        message: expect.stringContaining('Bad key: [key]'),
        detail: { status: 401 },
      });
      expect(mock.requests.map(({ headers }) => headers.authorization)).toEqual(
        Array(4).fill(`Bearer ${key}`),
      );
      seen.push(
        run,
        mock.requests.map(({ messages }) => messages),
      );
      seen.push(
        await client.statistics.readRequests(sessionId),
        await client.inspect.timeline({ sessionId }),
      );
      seen.push(await client.catalog.providers(), await client.host.diagnose(), await client.config.read());
      expect(JSON.stringify(seen)).not.toContain(key);

      const env = cli.read('shell-env');
      expect(env).toContain(source === 'Host env' ? `HOME=${cli.root}` : 'MINE=mine');
      for (const secret of [key, token, 'OF_THE_STARTER']) expect(env).not.toContain(secret);

      const holders = () =>
        readdirSync(cli.homeDir, { recursive: true })
          .map((name) => join(cli.homeDir, name))
          .filter((path) => statSync(path).isFile() && readFileSync(path).includes(key))
          .map((path) => [relative(cli.homeDir, path), statSync(path).mode & 0o777]);
      const allowed = source === 'login' ? [[expect.stringMatching(/keys\.json$/), 0o600]] : [];
      expect(holders()).toEqual(allowed);
      await cli.run(['daemon', 'stop']);
      expect(readFileSync(join(cli.homeDir, 'profiles/default/host.log'), 'utf8')).toContain('stopped');
      expect(holders()).toEqual(allowed);
    },
  );
});

test("a key comes from the client's env, else a login, else the Host's env, else its variable is named", async () => {
  const [main, other] = await Promise.all([openMock(keyed), openMock({ apiKeyEnv: 'OTHER_KEY' })]);
  const { client, connect, say, sessionId } = await openHost({
    config: { provider: 'main', providers: { main: main.provider, other: other.provider } },
    host: { env: { MODEL_KEY: 'of-the-host' } },
  });
  await say('go');
  await client.auth.login({ provider: 'main', key: 'logged-in' });
  await say('go');
  await say('go', {}, await connect({ env: { MODEL_KEY: 'of-the-client\n' } }));
  await say('go', {}, await connect({ env: { MODEL_KEY: '' } }));
  expect(main.requests.map(({ headers }) => headers.authorization)).toEqual(
    ['of-the-host', 'logged-in', 'of-the-client', 'logged-in'].map((it) => `Bearer ${it}`),
  );
  await client.sessions.updateSettings(sessionId, { provider: 'other' });
  expect((await say('go')).error).toEqual({
    kind: 'credential_unavailable',
    message: expect.stringContaining('OTHER_KEY'),
  });
  expect(other.requests).toEqual([]);
});

test("a Run's env outlives its connection; after a restart, who answers or resumes supplies it", async () => {
  const who = calling(call('bash', { command: 'echo "by $WHO."' }));
  const h = await openHost({
    config: { sandbox: 'off' },
    script: [who, who, { text: 'ok' }, who, { text: 'ok' }],
  });
  const as = (WHO: string) => h.connect({ env: { WHO, PATH: process.env.PATH } });
  const answer = async (WHO: string) => {
    const { requestId } = await h.pending();
    await (await as(WHO)).interactions.respond(requestId, allowOnce);
    await h.until(({ interactions }) => interactions[0]?.requestId !== requestId);
  };
  const owner = await as('the owner');
  const { runId } = await h.submit('go', {}, owner);
  await h.submit('later', { delivery: 'after_run' }, owner);
  await owner.disconnect();
  await answer('a bystander');
  await h.pending();
  await h.restart();
  await answer('the answerer');
  await h.client.runs.await(runId);
  await (await as('the resumer')).inputs.resume(h.sessionId);
  await answer('a bystander');
  expect(resultsIn(await h.model.request(5)).map(({ text }) => /by (.*)\./.exec(text)[1])).toEqual([
    'the owner',
    'the answerer',
    'the resumer',
  ]);
});

test("a key that a tool comes upon is struck out of its result, and of a prompt's diff", async () => {
  const mock = await openMock(keyed);
  const { client, submit, pending, view } = await openHost({
    files: { settings: `MODEL_KEY=${key}\nPORT=1\n` },
    config: { permissionMode: 'ask', provider: 'main', providers: { main: mock.provider } },
    host: { env: { MODEL_KEY: key } },
  });
  mock.script(
    calling(
      call('read', { path: 'settings' }),
      call('edit', { path: 'settings', oldText: 'PORT=1', newText: 'PORT=2' }),
    ),
  );
  const { runId } = await submit('go');
  const { requestId, options } = await pending();
  expect(options.diff).toContain('MODEL_KEY=[redacted]');
  await client.interactions.respond(requestId, allowOnce);
  await client.runs.await(runId);
  expect(textOf(mock.requests[1].messages.at(-2))).toContain('MODEL_KEY=[redacted]');
  expect(JSON.stringify([view(), mock.requests[1].messages])).not.toContain(key);
});

test("an embedder's provider that throws its key does not show it, and a stand-in key garbles nothing", async () => {
  const send = (_, { apiKey }) => Promise.reject(new Error(`Unexpected ${apiKey}`));
  const { say, connect } = await openHost({
    host: { providers: { scripted: { send, model: 'm', ...keyed } } },
  });
  const messageWith = async (MODEL_KEY: string) =>
    (await say('go', {}, await connect({ env: { MODEL_KEY } }))).error.message;
  expect(await messageWith(key)).toBe('Unexpected [redacted]');
  expect(await messageWith('x')).toBe('Unexpected x');
});
