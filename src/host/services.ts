import { join } from 'node:path';
import { agentToolNames, agentTools } from '../actors/agents/tools.ts';
import type { Clock } from '../actors/clock.ts';
import { ContextBudget } from '../actors/context-budget.ts';
import type { Locks } from '../actors/locks.ts';
import { goOnIfAnswered } from '../actors/run/answered-elsewhere.ts';
import { Sandboxes } from '../actors/sandbox/sandboxes.ts';
import type { Services } from '../actors/services.ts';
import type { SessionRegistry } from '../actors/session.ts';
import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { Countdown } from '../contract/countdown.ts';
import type { Store } from '../store/store.ts';
import { builtinTools } from '../tools/builtin.ts';
import { KeptOutputs } from '../tools/kept-outputs.ts';
import type { Tool } from '../tools/tool.ts';
import type { ProfilePaths } from '../transport/profile.ts';
import type { HostEnvironment } from './environment.ts';
import type { Features } from './features/features.ts';
import { foreignTools } from './foreign-tool.ts';
import type { InternalOptions } from './options.ts';
import { createProcesses } from './processes.ts';
import { describeProject } from './projects/overview.ts';

const realClock: Clock = {
  now: Date.now,
  setTimeout: (callback, delayMs) => setTimeout(callback, delayMs),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout | undefined),
  awake: {
    now: Date.now,
    setTimeout: (callback, delayMs) => new Countdown(delayMs, callback),
    clearTimeout: (timer) => (timer as Countdown | undefined)?.stop(),
  },
};

/** What can be made before the Sessions and the features are. */
export interface BaseServices
  extends Pick<
    Services,
    | 'store'
    | 'clock'
    | 'log'
    | 'homeDir'
    | 'processes'
    | 'sandboxes'
    | 'outputs'
    | 'checkpoints'
    | 'environment'
  > {
  embedderTools: readonly Tool[];
  only: InternalOptions['only'];
}

export async function createBaseServices(
  store: Store,
  environment: HostEnvironment,
  { homeDir, profile, checkpoints: folder }: Pick<ProfilePaths, 'homeDir' | 'profile' | 'checkpoints'>,
  { clock = realClock, log = { info() {}, error() {} }, tools = [], only }: InternalOptions,
): Promise<BaseServices> {
  const names = (only?.tools ?? builtinTools).map(({ descriptor }) => descriptor.name);
  const taken = only ? names : [...names, ...agentToolNames];
  const embedderTools = await foreignTools(tools, taken, (tool) => async (input, context) => {
    const { rootSessionId: sessionId, runId, callId: invocationId, workDir, signal } = context;
    const text = await tool.run(input, { sessionId, runId, invocationId, workDir, signal });
    if (typeof text !== 'string') throw new Error(`The tool ${tool.name} ran, but returned no text.`);
    return { text };
  });
  const processes = createProcesses(store);
  return {
    store,
    clock,
    log,
    homeDir,
    processes,
    sandboxes: new Sandboxes({
      tempRoot: join(homeDir, 'tmp', profile),
      cacheRoot: join(homeDir, 'caches'),
      processes,
      clock,
      onError: (err) => log.error({ err }, "A sandbox's folder could not be deleted"),
    }),
    outputs: new KeptOutputs(join(homeDir, 'outputs', profile)),
    checkpoints: new Checkpoints({
      store,
      homeDir,
      folder,
      clock,
      hostEnv: environment.hostEnv,
      onError: (err) => log.error({ err }, 'A checkpoint failed'),
    }),
    environment,
    embedderTools,
    only,
  };
}

/** Adds what the actors need of the features and of each other. */
export function createServices(
  { embedderTools, only, ...base }: BaseServices,
  { sessions, features, locks }: { sessions: SessionRegistry; features: Features; locks: Locks },
): Services {
  const services: Services = {
    ...base,
    contexts: new ContextBudget(),
    tools: [...(only?.tools ?? [...builtinTools, ...agentTools(sessions)]), ...embedderTools],
    contributors: () =>
      only
        ? [() => ({ prompt: only.instructions })]
        : features.all.flatMap((it) => it.contribute?.bind(it) ?? []),
    offeredServers: {
      waiting: async (project) =>
        (await features.mcp.imported.offers(project)).filter(({ state }) => state === 'waiting'),
      answer(ids, isYes) {
        features.mcp.imported.answer(ids, isYes);
        void Promise.allSettled(sessions.loaded.map(goOnIfAnswered));
      },
    },
    expand: (...args) => features.prompts.expandAgain(...args),
    hooks: (project, name) => features.hooks.of(project, name),
    shellHooks: (project, from) => (only ? [] : features.shellHooks.of(project, from)),
    hookVariables: new Map(),
    mendWorktree: async (place) =>
      (await import('./features/worktrees/sessions.ts')).mendWorktree({ locks, services }, place),
    describeProject: (...args) => describeProject(services, ...args),
    namedAgent: (...args) => features.namedAgents.require(...args),
    outsideAgent: (id) => features.registrations.provider(id),
  };
  return services;
}
