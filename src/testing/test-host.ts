import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { type ClientOptions, connectClient, type ProductClient, type Transport } from '../client/index.ts';
import type { ConfigInput } from '../contract/config.ts';
import type { InputReceipt } from '../contract/input.ts';
import type { Params } from '../contract/methods/table.ts';
import type { View } from '../contract/view.ts';
import { createEmbeddedTransport } from '../host/host.ts';
import type { HostOptions, InternalOptions } from '../host/options.ts';
import { HostRuntime } from '../host/runtime.ts';
import { ManualClock, type TestClock } from './clock.ts';
import { type Script, ScriptedModel, type TestModel } from './scripted-model.ts';
import { type Truthy, untilView } from './until.ts';

export interface TestHostOptions {
  script?: Script;
  /** Written to `config.json`, over a config that chooses the scripted model. */
  config?: ConfigInput;
  /** The Project's files, by relative path. */
  files?: Record<string, string | Uint8Array>;
  /** What an embedder would give to `createHost`. */
  host?: Omit<HostOptions, 'homeDir' | 'profile'>;
}

export interface TestHost {
  /** It stays good across a restart, since it reconnects by itself. */
  readonly client: ProductClient;
  readonly sessionId: string;
  readonly projectId: string;
  readonly workDir: string;
  readonly homeDir: string;
  readonly model: TestModel;
  readonly clock: TestClock;
  /** Reaches whichever Host is running, for a `DaemonClient`. */
  readonly transport: Transport;
  /** `inputs.submit` to the Session, under a new `inputId` unless one is given. */
  submit(
    text: string,
    more?: Partial<Omit<Params<'inputs.submit'>, 'text' | 'binding'>>,
  ): Promise<InputReceipt>;
  /** The first truthy answer that `find` gives for the Session's view, as it is now or later. */
  until<Found>(find: (view: View) => Found, options?: { timeoutMs?: number }): Promise<Truthy<Found>>;
  /** Another client. */
  connect(options?: ClientOptions): Promise<ProductClient>;
  /** Loses the Host as a kill would: it stores nothing more, and ends no command. */
  crash(): Promise<void>;
  /** Starts a new Host on the same files, after closing the old one if it still runs. */
  restart(): Promise<void>;
  /** Ends everything, and deletes the temp folder. */
  close(): Promise<void>;
}

/** A real embedded Host on a temp folder, with a scripted model and a clock that the test moves. */
export function createTestHost(options: TestHostOptions = {}): Promise<TestHost> {
  return startTestHost(options, { inRealTime: false });
}

/** The demo runs in real time, so that its timeline shows how long things took. */
export async function startTestHost(
  options: TestHostOptions,
  { inRealTime }: { inRealTime: boolean },
): Promise<TestHost> {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'troupe-test-')));
  const [homeDir, workDir] = [join(root, 'home'), join(root, 'project')];
  const model = new ScriptedModel(options.script ?? []);
  const clock = new ManualClock();
  const hostOptions: InternalOptions = {
    env: { PATH: process.env.PATH, HOME: root },
    ...options.host,
    homeDir,
    profile: 'default',
    clock: inRealTime ? undefined : clock,
    providers: { scripted: { send: model.send, model: 'scripted' }, ...options.host?.providers },
  };
  const removeRoot = (): Promise<void> => rm(root, { recursive: true, force: true });
  let host = await writeFiles(homeDir, workDir, options)
    .then(() => HostRuntime.start(hostOptions))
    .catch(async (error) => {
      await removeRoot();
      throw error;
    });

  const transport: Transport = { open: (receiver) => createEmbeddedTransport(host).open(receiver) };
  const clients: ProductClient[] = [];
  let closing: Promise<void> | undefined;

  async function connect(more?: ClientOptions): Promise<ProductClient> {
    const client = await connectClient({ ...more, transport });
    clients.push(client);
    return client;
  }

  async function restart(): Promise<void> {
    await host.close();
    host = await HostRuntime.start(hostOptions);
  }

  async function close(): Promise<void> {
    await Promise.all(clients.map((each) => each.disconnect()));
    // Only a Host ends what a crashed one left running.
    if (host.hasCrashed) await restart().catch(() => {});
    await host.close().finally(removeRoot);
  }

  const client = await connect();
  const { projectId } = await client.projects.register(workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  return {
    client,
    sessionId,
    projectId,
    workDir,
    homeDir,
    model,
    clock,
    transport,
    connect,
    submit: (text, more) => client.inputs.submit({ sessionId, inputId: randomUUID(), ...more, text }),
    until: (find, options) => untilView(client, sessionId, find, options),
    crash: () => host.crash(),
    restart: () =>
      closing ? Promise.reject(new Error('This test Host is closed. Create another.')) : restart(),
    close: () => (closing ??= close()),
  };
}

async function writeFiles(
  homeDir: string,
  workDir: string,
  { config, files = {} }: TestHostOptions,
): Promise<void> {
  await Promise.all([mkdir(homeDir), mkdir(workDir)]);
  await writeFile(join(homeDir, 'config.json'), JSON.stringify({ provider: 'scripted', ...config }, null, 2));
  for (const [path, content] of Object.entries(files)) {
    const file = join(workDir, path);
    // Beside the Project is fine, since that is deleted too.
    if (isAbsolute(path) || !file.startsWith(join(workDir, '../'))) {
      throw new TypeError(`"${path}" is outside the temp folder. Give a path relative to the Project.`);
    }
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  }
}
