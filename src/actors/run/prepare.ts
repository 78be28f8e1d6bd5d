import type { Entry } from '../../contract/entry.ts';
import type { ModelRequest } from '../../contract/model.ts';
import type { ContextPressure, Usage } from '../../contract/statistics.ts';
import { windowOf } from '../../providers/catalog.ts';
import { estimateTokens } from '../../providers/estimate.ts';
import { toMessages } from '../../providers/messages.ts';
import { askUser } from '../../tools/conversation.ts';
import { describeSandbox } from '../../tools/sandbox/describe.ts';
import { systemPrompt } from '../../tools/system-prompt.ts';
import { beforeProvider } from '../hooks.ts';
import { commandEnvironment } from '../sandbox/surroundings.ts';
import type { Scope } from '../scope.ts';
import { overviewOf } from './overview.ts';
import { refusalsOf } from './refusals.ts';
import { learnRoute, type Route } from './route.ts';
import type { RunScope } from './run-scope.ts';

/** The next request, and how much of the model's window it takes. */
export interface Prepared {
  route: Route;
  request: ModelRequest;
  entries: Entry[];
  breakdown: ContextPressure['breakdown'];
  tokens: number;
  underPressure: boolean;
}

/** Makes a request of the history and the settings as they are now. */
export async function prepare(run: RunScope, routeIndex: number): Promise<Prepared> {
  const { session: scope, toolset } = run;
  const { services, journal, project } = scope;
  const settings = scope.settings.current();
  const route = await learnRoute(run, routeIndex, toolset.signal);
  const refusals = refusalsOf(scope, route);
  const { provider, model } = route;
  // An outside agent is sent neither our prompt nor our tools, so no extension is started for it.
  if (!provider.launch) await toolset.load();
  const date = new Date(scope.clock.now()).toDateString();
  const overview = provider.launch ? undefined : await overviewOf(run, date);
  const { unattended } = run.authority;
  const { maxImages } = provider.server?.habitsOf(model) ?? {};
  const { entries, images } = await scope.transcript.context({ model, maxImages, signal: toolset.signal });
  const planMode = settings.permissionMode === 'plan';
  const { environment } = services;
  const sandbox = await describeSandbox(environment.config(), settings.permissionMode, {
    env: () => commandEnvironment(run),
    hostEnv: environment.hostEnv,
  });
  const request: ModelRequest = {
    sessionId: scope.id,
    purpose: 'primary',
    model,
    effort: (planMode && settings.planModeEffort) || settings.effort,
    system: systemPrompt({
      workDir: project.workDir,
      worktree: project.worktree,
      platform: process.platform,
      shell: scope.settings.shell,
      date,
      overview,
      unattended,
      sections: sandbox ? [sandbox, ...toolset.prompts] : toolset.prompts,
      actorPath: journal.row.session.agentOf?.actorPath,
      planMode,
    }),
    messages: toMessages(
      refusals.entries(entries),
      { provider: provider.name, model, replayReasoning: provider.replayReasoning },
      images,
    ),
    tools: refusals.tools(
      toolset.tools.flatMap((tool) => (unattended && tool === askUser ? [] : tool.descriptor)),
    ),
  };
  if (!provider.launch) {
    request.system = await beforeProvider(
      run,
      { provider: provider.name, model, systemPrompt: request.system },
      toolset.signal,
    );
  }
  const breakdown = estimateTokens(request);
  const tokens = sum(breakdown) + journal.row.estimateShortfall;
  const underPressure = tokens > windowOf(route) * settings.compactionThreshold;
  return { route, request, entries, breakdown, tokens, underPressure };
}

/** Notes how full the window is. The provider's count, where there is one, also corrects later estimates. */
export function notePressure({ journal, clock, settings }: Scope, prepared: Prepared, usage?: Usage): void {
  const { breakdown, route } = prepared;
  const window = windowOf(route);
  const tokens = usage?.total ?? prepared.tokens;
  // Estimates are only ever raised, since a server that silently cuts a long prompt counts too few tokens.
  if (usage) journal.row.estimateShortfall = Math.max(0, usage.input - sum(breakdown));
  const reserve = window - Math.floor(window * settings.current().compactionThreshold);
  const measure = { tokens, estimated: !usage, window, reserve, pressure: tokens / window };
  journal.row.context = {
    contextId: journal.row.session.agentOf?.actorPath ?? 'root',
    ...measure,
    breakdown,
    at: clock.now(),
    revision: (journal.row.context?.revision ?? 0) + 1,
  };
  journal.stage();
}

function sum({ system, tools, messages }: Prepared['breakdown']): number {
  return system + tools + messages;
}
