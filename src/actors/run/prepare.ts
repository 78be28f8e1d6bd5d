import { createHash } from 'node:crypto';
import type { Entry } from '../../contract/entry.ts';
import type { ModelRequest, ToolDescriptor } from '../../contract/model.ts';
import type { ContextPressure, Usage } from '../../contract/statistics.ts';
import { counted } from '../../contract/text.ts';
import { windowOf } from '../../providers/catalog.ts';
import { estimateTokens, estimateTool, once } from '../../providers/estimate.ts';
import { habitsOf } from '../../providers/habits.ts';
import { toMessages } from '../../providers/messages.ts';
import type { RequestPrefix } from '../../store/rows.ts';
import { askUser } from '../../tools/conversation.ts';
import { applyPatch } from '../../tools/files/patch/apply-patch.ts';
import { withOneEditor } from '../../tools/files/patch/stand-in.ts';
import { describeSandbox } from '../../tools/sandbox/describe.ts';
import { systemPrompt } from '../../tools/system-prompt.ts';
import type { Tool } from '../../tools/tool.ts';
import { beforeProvider } from '../hooks.ts';
import { commandEnvironment } from '../sandbox/surroundings.ts';
import type { SessionParts } from '../session-parts.ts';
import { chooseMask, maskDepth } from './masking.ts';
import { serverIn } from './mcp-search.ts';
import { overviewOf } from './overview.ts';
import { refusalsOf } from './refusals.ts';
import { budgetFor, isCutForGood, noteUnread, withinBudget } from './result-budget.ts';
import { learnRoute, type Route } from './route.ts';
import type { RunParts } from './run-parts.ts';

/** The next request, and how much of the model's window it takes. */
export interface Prepared {
  route: Route;
  request: ModelRequest;
  entries: Entry[];
  breakdown: ContextPressure['breakdown'];
  tokens: number;
  underPressure: boolean;
  resultBudget: number;
  prefix: RequestPrefix;
}

/** What a request has beside its messages. */
interface Frame {
  route: Route;
  request: Omit<ModelRequest, 'messages' | 'tools'>;
  tools: readonly Tool[];
  /** The tokens that the window has left for messages. */
  room: number;
}

/** Makes a request of the history and the settings as they are now, and first masks old output if that is due. */
export async function prepare(run: RunParts, routeIndex: number): Promise<Prepared> {
  const frame = await frameOf(run, routeIndex);
  const prepared = await fill(run, frame);
  // An outside agent keeps its own context.
  if (frame.route.provider.launch) return prepared;
  await noteUnread(run.session, prepared.entries);
  const next = maskOld(run, prepared, prepared.underPressure) ? await fill(run, frame) : prepared;
  const { route, request, resultBudget } = next;
  lastPrepared.set(run.session, { route, request: { ...request, messages: [] }, resultBudget });
  return next;
}

/** Each loaded Session's last request, less its messages. */
const lastPrepared = new WeakMap<SessionParts, Pick<Prepared, 'route' | 'request' | 'resultBudget'>>();

/** The history as it is now, under the prompt and tools of the last request, if that went to the same model. */
export async function asLastSent(
  session: SessionParts,
  route: Route,
  signal: AbortSignal,
): Promise<ModelRequest | undefined> {
  const last = lastPrepared.get(session);
  if (last?.route.provider.name !== route.provider.name || last.route.model !== route.model) return undefined;
  return {
    ...last.request,
    messages: (await historyFor(session, route, last.resultBudget, signal)).messages,
  };
}

async function historyFor(
  session: SessionParts,
  route: Route,
  resultBudget: number,
  signal: AbortSignal,
): Promise<{ entries: Entry[]; told: Entry[]; messages: ModelRequest['messages'] }> {
  const { transcript } = session;
  const { provider, model } = route;
  const { maxImages } = provider.server?.habitsOf(model) ?? {};
  const entries = withinBudget(await transcript.entries(), resultBudget);
  const shown = await transcript.images.show(entries, { model, maxImages, signal });
  const told = refusalsOf(session, route).entries(shown.entries);
  const target = { provider: provider.name, model, replayReasoning: provider.replayReasoning };
  return { entries, told, messages: toMessages(told, target, shown.images, transcript.told) };
}

/** Masks old output if that is worth it, and says whether it did. */
export function maskOld(
  { session, runId, toolset }: RunParts,
  { entries, breakdown, route }: Prepared,
  underPressure: boolean,
): boolean {
  const room = windowOf(route) - breakdown.system - breakdown.tools;
  const mask = chooseMask(entries, { room, underPressure });
  if (!mask || toolset.signal.aborted) return false;
  const text = `Old tool output, about ${counted(mask.saved, 'token')}, is no longer sent to the model, which can look it up.`;
  session.transcript.append({ type: 'notice', text, masksToDepth: mask.depth, runId });
  shrinkShortfall(session, breakdown.messages, breakdown.messages - mask.saved);
  return true;
}

/** As `prepare`, but it changes nothing. */
export async function prepareAsItIs(run: RunParts, routeIndex: number): Promise<Prepared> {
  return fill(run, await frameOf(run, routeIndex));
}

async function frameOf(run: RunParts, routeIndex: number): Promise<Frame> {
  const { session, toolset } = run;
  const { services, journal, project } = session;
  const settings = session.settings.current();
  const route = await learnRoute(run, routeIndex, toolset.signal);
  const { provider, model } = route;
  // An outside agent is sent neither our prompt nor our tools, so no extension is started for it.
  if (!provider.launch) await toolset.load();
  const date = new Date(session.clock.now()).toDateString();
  const overview = provider.launch ? undefined : await overviewOf(run, date);
  const { unattended } = run.authority;
  const planMode = settings.permissionMode === 'plan';
  const { environment } = services;
  const sandbox = await describeSandbox(environment.config(), settings.permissionMode, {
    env: () => commandEnvironment(run),
    hostEnv: environment.hostEnv,
    unattended,
  });
  const offered = toolset.offer(windowOf(route)).filter((tool) => !(unattended && tool === askUser));
  const tools = withOneEditor(
    offered,
    (provider.server?.habitsOf(model) ?? habitsOf(undefined, model)).writesPatches,
  );
  const request: Frame['request'] = {
    sessionId: session.id,
    purpose: 'primary',
    model,
    effort: run.choice.effort || (planMode && settings.planModeEffort) || settings.effort,
    system: systemPrompt({
      workDir: project.workDir,
      worktree: project.worktree,
      platform: process.platform,
      shell: session.settings.shell,
      date,
      overview,
      unattended,
      sections: sandbox ? [sandbox, ...toolset.prompts] : toolset.prompts,
      actorPath: journal.row.session.agentOf?.actorPath,
      agentPrompt: session.agents.definitionOf(session.actorPath)?.prompt,
      planMode,
      hasPatchTool: tools.includes(applyPatch),
    }),
  };
  if (!provider.launch) {
    request.system = await beforeProvider(
      run,
      { provider: provider.name, model, systemPrompt: request.system },
      toolset.signal,
    );
  }
  const fixed = estimateTokens({ ...request, tools: tools.map((tool) => tool.descriptor), messages: [] });
  return { route, request, tools, room: windowOf(route) - sum(fixed) };
}

async function fill({ session, toolset }: RunParts, frame: Frame): Promise<Prepared> {
  const { journal, settings } = session;
  const { route } = frame;
  const resultBudget = budgetFor(frame.room);
  const { entries, told, messages } = await historyFor(session, route, resultBudget, toolset.signal);
  // A new tool costs the cache, so this one comes only once it is needed, which mostly costs the cache anyway.
  const { history } = toolset;
  const lacksSome = maskDepth(entries) > 0 || entries[0]?.type === 'summary' || entries.some(isCutForGood);
  const hasHistory = lacksSome && frame.tools.length > 0 && toolset.find(history.descriptor.name) === history;
  const tools = hasHistory ? [...frame.tools, history] : frame.tools;
  const request: ModelRequest = {
    ...frame.request,
    messages,
    tools: refusalsOf(session, route).tools(tools.map((tool) => tool.descriptor)),
  };
  const breakdown = estimateTokens(request);
  const tokens = sum(breakdown) + journal.row.estimateShortfall;
  const underPressure = tokens > windowOf(route) * settings.current().compactionThreshold;
  const prefix = prefixOf(session, route, request, told);
  return { route, request, entries, breakdown, tokens, underPressure, resultBudget, prefix };
}

const hashOf = (text: string): string => createHash('sha1').update(text).digest('base64').slice(0, 8);
const hashOfTool = once((tool: ToolDescriptor) => hashOf(JSON.stringify(tool)));

function prefixOf(
  { journal: { row } }: SessionParts,
  route: Route,
  request: ModelRequest,
  entries: Entry[],
): RequestPrefix {
  let leftOut = 0;
  for (const entry of entries)
    if ('attachments' in entry) leftOut += entry.attachments?.filter(({ path }) => !path).length ?? 0;
  return {
    ...(!row.context && { isFirst: true }),
    model: hashOf(`${route.provider.name}\n${route.model}\n${request.effort}`),
    system: hashOf(request.system),
    tools: hashOf(request.tools.map(hashOfTool).join()),
    rewind: row.revision,
    compaction: entries[0]?.depth ?? 0,
    masking: `${maskDepth(entries)} ${leftOut}`,
  };
}

/** What the provider counted beyond our estimate shrinks with the messages. */
export function shrinkShortfall({ journal: { row } }: SessionParts, before: number, after: number): void {
  row.estimateShortfall = Math.floor((row.estimateShortfall * Math.max(0, after)) / Math.max(1, before));
}

/** Notes how full the window is. The provider's count, where there is one, also corrects later estimates. */
export function notePressure(
  { journal, clock, settings }: SessionParts,
  prepared: Prepared,
  usage?: Usage,
): void {
  const { breakdown, route, request, resultBudget } = prepared;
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
  const serverSchemas = new Map<string, number>();
  for (const tool of request.tools) {
    const server = serverIn(tool.name);
    if (server) serverSchemas.set(server, (serverSchemas.get(server) ?? 0) + estimateTool(tool));
  }
  journal.row.lastRequest = { resultBudget, serverSchemas: Object.fromEntries(serverSchemas) };
  journal.stage();
}

function sum({ system, tools, messages }: Prepared['breakdown']): number {
  return system + tools + messages;
}
