import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { connectClient, WsTransport } from '../../src/client/node.ts';
import { createHost } from '../../src/host/host.ts';
import { profilePaths, readDescriptor } from '../../src/transport/profile.ts';
import { startMockModel } from '../support/mock-model.ts';

export const never = new Promise(() => {});
export const until = (probe) => vi.waitUntil(probe, { timeout: 20_000, interval: 5 });

export function gate() {
  let open: () => void;
  const promise = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(promise, { open: open! });
}

/** A Host that listens on loopback, a mock model, a client and a Session. It all ends with the test. */
export async function createWorld({ local = {}, ...config }: any = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-client-')));
  const [homeDir, workDir] = [join(root, 'home'), join(root, 'project')];
  for (const folder of [homeDir, workDir]) mkdirSync(folder);
  const paths = profilePaths({ homeDir, profile: 'default' });
  const model = await startMockModel();
  const providers = { local: { protocol: 'openai-chat', baseUrl: model.url, contextWindow: 1e8, ...local } };
  const settings = {
    provider: 'local',
    model: 'm',
    permissionMode: 'full-access',
    sandbox: 'off',
    providers,
  };
  writeFileSync(paths.configFile, JSON.stringify({ ...settings, ...config }));

  const start = () => createHost({ homeDir, profile: 'default', listen: true, env: {} });
  let host = await start();
  const clients = [];
  onTestFinished(async () => {
    await Promise.all(clients.map((client) => client.disconnect()));
    await host.close();
    await model.close();
    rmSync(root, { recursive: true });
  });

  async function connect(options = {}) {
    const client = await connectClient({ homeDir, profile: 'default', ...options });
    clients.push(client);
    return client;
  }
  const client = await connect();
  const { projectId } = await client.projects.register(workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const submit = (text: string, more = {}, from = client) =>
    from.inputs.submit({ sessionId, inputId: randomUUID(), text, ...more });

  return {
    root,
    workDir,
    model,
    clients,
    client,
    projectId,
    sessionId,
    connect,
    submit,
    say: async (text: string, from = client) => from.runs.await((await submit(text, {}, from)).runId!),
    asked: (count: number) => until(() => model.requests.length >= count),
    line: () => createLine(paths),
    stop: () => host.close(),
    async start() {
      host = await start();
    },
    async watch(from = client) {
      const seen = { views: [], statuses: [], events: [], view: undefined, close: () => {} };
      const { close } = await from.sessions.observe(
        sessionId,
        (view) => {
          seen.view = view;
          seen.views.push(view);
        },
        {
          onStatus: (status) => seen.statuses.push(status),
          onEvent: (event) => seen.events.push(event),
        },
      );
      return Object.assign(seen, { close });
    },
  };
}

/** A real WebSocket to the profile's Host, over a line that a test can tap, cut and mend. */
function createLine(paths) {
  let channel;
  let isUp = true;
  const line = {
    sent: [],
    token: undefined as string | undefined,
    /** Gives the messages that arrive in place of one from the Host. */
    tap: (message) => [message],
    count: (method: string) => line.sent.filter((message) => message.method === method).length,
    cut() {
      isUp = false;
      channel.close();
    },
    mend() {
      isUp = true;
    },
    async open(receiver) {
      const descriptor = readDescriptor(paths);
      if (!isUp || !descriptor) throw new Error('The line is down.');
      const socket = new WsTransport({ url: descriptor.endpoint, token: line.token ?? descriptor.token });
      const opened = await socket.open({
        onFrame(frame) {
          for (const message of isUp ? line.tap(JSON.parse(frame)) : [])
            receiver.onFrame(JSON.stringify(message));
        },
        onClose: () => receiver.onClose(),
      });
      channel = opened;
      return {
        send(frame) {
          line.sent.push(JSON.parse(frame));
          opened.send(frame);
        },
        close: () => opened.close(),
      };
    },
  };
  return line;
}
