import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Observation, ObserveOptions, RunSnapshot } from '../client/index.ts';
import { Mirror } from '../client/remote-actor.ts';
import { type WorkspaceOptions, workspaceOptions } from '../coding/options.ts';
import { PrivateSession, type WorkspaceSettings } from '../coding/private-session.ts';
import type { Image } from '../contract/common.ts';
import { isRecord } from '../contract/json.ts';
import { checkOptions, functionOption } from '../contract/options.ts';
import { hasEnded, type Run } from '../contract/run.ts';
import type { View } from '../contract/view.ts';
import { adviceForPrograms, givenKeyVariable } from '../llm/errors.ts';
import { type ProviderEntry, providerEntry, setUpProvider } from '../llm/provider-setup.ts';
import { runMachine } from '../machines/run.ts';
import type { CustomProvider } from '../providers/catalog.ts';

export interface AgentOptions extends WorkspaceOptions, Pick<ProviderEntry, 'model' | 'apiKey' | 'baseUrl'> {
  /** A built-in name, an entry as in the config, or a provider of the program's own. */
  provider: string | ProviderEntry | CustomProvider;
  /** Joins the system prompt. */
  instructions?: string;
  /** A folder that keeps the conversation, for a later agent to go on with. Without one, `close` deletes it. */
  storeDir?: string;
}

export interface PromptOptions {
  images?: Image[];
  /** A command that must pass before the Run completes. It needs the `bash` tool. */
  until?: string;
  /** Stops this prompt's Run. A prompt that has yet to begin rejects instead. */
  signal?: AbortSignal;
}

export interface LocalAgent {
  /** Gives the Run once it has ended, in whichever `phase`. A prompt waits for those before it. */
  prompt(text: string, options?: PromptOptions): Promise<Run>;
  /** The latest Run, as a snapshot of `runMachine`. There is none before the first prompt. */
  getSnapshot(): RunSnapshot | undefined;
  /** Is given each later snapshot. */
  subscribe(listener: (snapshot: RunSnapshot) => void): { unsubscribe(): void };
  /** The conversation as a screen shows it, with the text as it streams. */
  observe(onView: (view: View) => void, options?: ObserveOptions): Promise<Observation>;
  /** Stops the active Run, and resolves once it has ended. */
  stop(): Promise<void>;
  /** Stops its work and its commands, after which nothing of it keeps the process alive. */
  close(): Promise<void>;
}

const agentOptions = workspaceOptions.extend({
  ...providerEntry.pick({ model: true, apiKey: true, baseUrl: true }).shape,
  instructions: z.string().optional(),
  storeDir: z.string().min(1).optional(),
});

/** Chosen by the provider's form, since the errors of a union name no field. */
function optionsFor(provider: unknown): z.ZodType {
  if (!isRecord(provider))
    return agentOptions.extend({ provider: z.string('Give a name or an entry').min(1) });
  if (!('send' in provider)) return agentOptions.extend({ provider: providerEntry });
  return agentOptions.omit({ baseUrl: true }).extend({ provider: z.looseObject({ send: functionOption }) });
}

const promptOptions = z.strictObject({
  images: z.array(z.unknown()).optional(),
  until: z.string().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** An agent in this process, with no daemon and no home. It has only the tools that it is given. */
export async function createAgent(options: AgentOptions): Promise<LocalAgent> {
  checkOptions('createAgent', optionsFor(options?.provider), options);
  const workspace = await PrivateSession.open({ ...options, ...settingsForProvider(options) });
  const { client, sessionId } = workspace;

  // Nobody would see why a program stood still for hours, so a usage limit fails the Run.
  const presence = { waitForReset: false, unattended: !options.onPermission && !options.onQuestion };

  const latest = new Mirror<RunSnapshot | undefined>(undefined);
  const snapshots = latest.actor(() => {});
  const publish = (run: Run): void =>
    latest.publish(runMachine.resolveState({ value: run.state, context: run }));
  await client.sessions.observe(sessionId, () => {}, {
    onEvent(event) {
      // Events leave out a Run's result, so its last snapshot is made of the Run itself.
      if (event.type === 'run_changed' && !hasEnded(event.run)) publish(event.run);
    },
  });

  function finish(ended: Run): Run {
    const { error } = ended;
    const run = error ? { ...ended, error: { ...error, message: adviceForPrograms(error.message) } } : ended;
    publish(run);
    return run;
  }

  return {
    async prompt(text, more = {}) {
      checkOptions('prompt', promptOptions, more);
      const input = { sessionId, inputId: randomUUID(), text, attachments: more.images, ...presence };
      const start = async (): Promise<string> =>
        (await client.inputs.submit({ ...input, until: more.until, delivery: 'immediate' })).runId as string;
      return workspace.run(start, finish, more.signal);
    },
    getSnapshot: snapshots.getSnapshot,
    subscribe: (listener) => snapshots.subscribe((snapshot) => snapshot && listener(snapshot)),
    observe: (onView, more) => client.sessions.observe(sessionId, onView, more),
    stop: () => workspace.stop(),
    close: () => workspace.close(),
  };
}

function settingsForProvider(options: AgentOptions): Partial<WorkspaceSettings> {
  const { provider, model, apiKey, baseUrl, config, env = process.env } = options;
  if (typeof provider !== 'string' && 'send' in provider) {
    const keyed = apiKey ? { apiKeyEnv: givenKeyVariable } : {};
    return {
      config: { ...config, provider: 'custom', model: model ?? provider.model ?? 'default' },
      providers: { custom: { ...provider, ...keyed, send: (request, call) => provider.send(request, call) } },
      env: { ...env, ...(apiKey && { [givenKeyVariable]: apiKey }) },
    };
  }
  const declared = typeof provider === 'string' ? config?.providers?.[provider] : undefined;
  const setup = setUpProvider(provider, [declared ?? {}, { model, apiKey, baseUrl }], env);
  const { name } = setup.provider;
  return {
    config: { ...config, provider: name, providers: { ...config?.providers, [name]: setup.entry } },
    env: setup.env,
  };
}
