import type { ToolUse } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import { explained } from '../../system/own-fault.ts';
import type { Contribution } from '../../tools/contribution.ts';
import { exitPlanMode } from '../../tools/conversation.ts';
import { patchOutOfShell } from '../../tools/files/patch/in-shell.ts';
import { isListed, withPatchTool } from '../../tools/files/patch/stand-in.ts';
import { mendCall } from '../../tools/params/slips.ts';
import { isAlwaysDenied } from '../../tools/policy/by-rules.ts';
import { fitsWildcards } from '../../tools/policy/tool-rules.ts';
import type { Tool } from '../../tools/tool.ts';
import { toolRulesOf } from '../agents/definition.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import { FolderInstructions } from './folder-instructions.ts';
import { historyTool } from './history-tool.ts';
import { areTooMany, mcpCall, mcpSearch, namesOf, unwrapped } from './mcp-search.ts';

/** What a Run's model is given beyond its history: its tools, and the features' prompt text. */
export class Toolset {
  readonly #closing = new AbortController();
  #loading: Promise<void> | undefined;
  #contributions: Contribution[] = [];

  /** The window of the last request's model. Until there is one, no bound follows from it. */
  #window = Number.POSITIVE_INFINITY;
  /** It reaches only what this model has seen, so no agent's list of tools withholds it. */
  readonly history: Tool;
  readonly folderInstructions: FolderInstructions;

  constructor(private readonly run: RunIdentity<SessionParts>) {
    // A page takes less than a tenth of the window, so that it is not cut in its turn.
    this.history = historyTool(run, () => Math.min(limits.historyPageLength, this.#window / 3));
    this.folderInstructions = new FolderInstructions(run, (paths) =>
      this.#contributions.flatMap((it) => it.instructionsFor?.(paths) ?? []),
    );
  }

  /** Aborts when the Run stops. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get prompts(): string[] {
    return this.#contributions.flatMap(({ prompt }) => prompt || []);
  }

  /** Includes the features' tools after `load`. An agent sees and calls only those that it was allowed. */
  get tools(): readonly Tool[] {
    const { session, authority } = this.run;
    const all = withPatchTool([...session.services.tools, ...(authority.bound?.tools ?? [])]);
    // A provider refuses two tools of one name, and an app's own is the one that it expects.
    const names = new Set(all.map(({ descriptor }) => descriptor.name));
    all.push(
      ...this.#contributions
        .flatMap((it) => it.tools?.() ?? [])
        .filter((it) => !names.has(it.descriptor.name)),
    );
    const agent = session.agents.find(session.actorPath);
    if (!agent) return all;
    const listed = agent.tools?.flatMap((pattern) =>
      all.map(({ descriptor }) => descriptor.name).filter((name) => fitsWildcards(name, pattern)),
    );
    // The mode is the whole Session's, so only its own model may ask to change it.
    return all.filter((tool) => tool !== exitPlanMode && (!listed || isListed(tool, listed, all)));
  }

  /** What a request lists: `tools`, with a search in place of the MCP tools where those are too many. */
  offer(window: number): readonly Tool[] {
    this.#window = window;
    const tools = this.#notDenied(this.tools);
    const ofServers = tools.filter(({ server }) => server);
    if (!areTooMany(ofServers, window)) return tools;
    const own = tools.filter(({ server }) => !server);
    const standIns = [mcpSearch(ofServers, namesOf(ofServers, window)), mcpCall];
    return [...own, ...standIns.filter(({ descriptor }) => !named(own, descriptor.name))];
  }

  /** Also finds a tool that a request does not list. */
  find(name: string): Tool | undefined {
    return named(this.#callable, name);
  }

  /** A call with its slips mended. One through `mcp_call` becomes a call of the tool that it names. */
  resolve(use: ToolUse): ToolUse {
    const tools = this.#callable;
    const call = { ...use, ...patchOutOfShell(mendCall(use, tools), tools) };
    if (named(tools, call.name) !== mcpCall) return call;
    const inner = unwrapped(call, tools);
    return { ...inner, ...mendCall(inner, tools) };
  }

  /** As `find`, but waits for the features' tools if the name is not known yet. */
  async findLoaded(name: string): Promise<Tool | undefined> {
    return this.find(name) ?? this.load().then(() => this.find(name));
  }

  load(): Promise<void> {
    this.#loading ??= this.#ask();
    return this.#loading;
  }

  close(): void {
    // With a reason, since making the default one costs a stack trace.
    this.#closing.abort('The turn is over.');
  }

  #notDenied(tools: readonly Tool[]): Tool[] {
    const { deny } = toolRulesOf(this.run.session);
    return tools.filter(({ descriptor }) => !isAlwaysDenied(descriptor.name, deny));
  }

  get #callable(): Tool[] {
    const { tools } = this;
    const ofServers = tools.filter(({ server }) => server);
    const more =
      ofServers.length > 0 ? [this.history, mcpSearch(this.#notDenied(ofServers)), mcpCall] : [this.history];
    return [...tools, ...more.filter(({ descriptor }) => !named(tools, descriptor.name))];
  }

  async #ask(): Promise<void> {
    const { session, runId, authority } = this.run;
    const { project, services, transcript } = session;
    const { environment } = services;
    const { signal } = this;
    const [config, isTrusted] = [environment.config(), environment.isTrusted(project)];
    const facts = {
      sessionId: session.root.id,
      runId,
      project,
      config,
      isTrusted,
      env: authority.env,
      ceiling: session.agents.find(session.actorPath)?.tools,
      signal,
    };
    for (const given of await Promise.allSettled(services.contributors().map(async (ask) => ask(facts)))) {
      const contribution =
        given.status === 'fulfilled' ? (given.value ?? {}) : { notice: explained(given.reason) };
      this.#contributions.push(contribution);
      if (contribution.notice && !signal.aborted)
        transcript.append({ type: 'notice', text: contribution.notice, runId });
    }
  }
}

function named(tools: readonly Tool[], name: string): Tool | undefined {
  return tools.find(({ descriptor }) => descriptor.name === name);
}
