import { setTimeout as sleep } from 'node:timers/promises';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { type Actor, createActor, type EventObject, fromCallback, waitFor } from 'xstate';
import { z } from 'zod';
import { withoutPauses } from '../../../actors/clock.ts';
import { TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { McpStatus, McpTool } from '../../../contract/methods/mcp.ts';
import { oneLine, redact } from '../../../contract/text.ts';
import { within } from '../../../contract/waits.ts';
import { dotted } from '../../../machines/chart.ts';
import { sendIfActive } from '../../../machines/effects.ts';
import { type McpServerEvent, mcpServerMachine } from '../../../machines/mcp-server.ts';
import { explained } from '../../../system/own-fault.ts';
import type { ManagedProcess } from '../../../tools/processes/managed-process.ts';
import type { Tool, ToolContext, ToolResult } from '../../../tools/tool.ts';
import type { HostCore } from '../../core.ts';
import type { Caller } from './calls.ts';
import { argumentsOf, commandName, keepPrompts, readPrompts, type ServerPrompt } from './commands.ts';
import type { Declared } from './declared.ts';
import { isEnabled, type Spec } from './entry.ts';
import { deathOf, isKeptOut, launch, type Placement } from './launch.ts';
import type { Callee, McpConnection } from './link.ts';
import type { Login } from './login.ts';
import { prefixOf } from './names.ts';
import { offeredTools } from './tools.ts';

const states = [
  'disabled',
  'invalid',
  'idle',
  'starting',
  'ready',
  'backingOff',
  'failed',
  'needsLogin',
] as const;
/** The server checks the rest, and no pattern of its own runs on the Host's thread. */
const anyObject = z.record(z.string(), z.unknown());
const keptOut =
  'It runs in a folder apart, since this Project is not trusted. If it needs the Project, run `troupe trust` there.';

/** `mcpServerMachine`, given its effects. */
export class Server {
  /** As last listed. They outlast a restart and idleness, so that the requests' prefix does not change. */
  listed: McpTool[] = [];
  readonly #actor: Actor<typeof mcpServerMachine>;
  #tools: Tool[] = [];
  #warnings: string[] = [];
  #link: McpConnection | undefined;
  #listing: Promise<void> = Promise.resolve();
  #prompts: Promise<ServerPrompt[]> = Promise.resolve([]);
  #calls = 0;
  #firstStart: Promise<unknown> | undefined;
  /** The end of the latest link, which the next awaits. */
  #ended: Promise<unknown> = Promise.resolve();
  #hasCrashed = false;
  /** The loaded Sessions that know that it is kept out of their Project. */
  readonly #told = new WeakSet<object>();

  /** A string in place of a spec says what is wrong with the entry. */
  constructor(
    private readonly host: HostCore,
    readonly declared: Declared,
    readonly spec: Spec | string,
    readonly placement: Placement,
    readonly login?: Login,
  ) {
    const link = fromCallback<EventObject, unknown>(() => this.#serve(spec as Spec));
    const input = { enabled: isEnabled(declared.entry), error: typeof spec === 'string' ? spec : undefined };
    const clock = withoutPauses(host.services.clock);
    this.#actor = createActor(mcpServerMachine.provide({ actors: { link } }), { input, clock }).start();
  }

  get status(): McpStatus {
    const { value, context } = this.#actor.getSnapshot();
    const { name, source, file } = this.declared;
    const { project, sessionId } = this.placement;
    const statePath = dotted(value);
    const state = states.find((it) => statePath.split('.').includes(it)) as McpStatus['state'];
    const ignored = typeof this.spec === 'string' ? [] : this.spec.ignoredKeys;
    const warnings = [...ignored.map((key) => `The key "${key}" is ignored.`), ...this.#warnings];
    if (state !== 'disabled' && this.#isKeptOut) warnings.push(keptOut);
    const error = state === 'disabled' ? undefined : context.error;
    const login = this.login && { keptIn: this.login.keptIn };
    const where = { name, source, file, projectId: project?.projectId, sessionId };
    return { ...where, state, statePath, error, warnings, toolCount: this.tools.length, login };
  }

  get tools(): readonly Tool[] {
    const snapshot = this.#actor.getSnapshot();
    return snapshot.status === 'active' && !snapshot.hasTag('withdrawn') ? this.#tools : [];
  }

  /** Starts it if it is idle. All Runs together wait only once, and only so long. */
  need(): Promise<unknown> {
    this.#send({ type: 'server.needed' });
    this.#firstStart ??= within(limits.mcpWaitMs, this.settled());
    return this.#firstStart;
  }

  /** The text of the prompt that `/command line` calls. */
  runPrompt(command: string, line: string, sessionId: string): Promise<string> {
    return this.#textFor(sessionId, async (link, caller) => {
      const names = (await this.#prompts).map((it) => [commandName(this.declared.name, it), it] as const);
      const [, prompt] = names.find(([name]) => name.toLowerCase() === command.toLowerCase()) ?? [];
      if (prompt) return link.getPrompt(prompt.name, argumentsOf(command, prompt, line), caller);
      const known = oneLine(names.map(([name]) => `/${name}`).join(', '), limits.previewLength) || 'none';
      return { text: `It has no prompt /${command}. It has: ${known}.`, isError: true };
    });
  }

  readResource(uri: string, sessionId: string): Promise<string> {
    return this.#textFor(sessionId, (link, caller) => link.readResource(uri, caller));
  }

  restart(): void {
    this.#send({ type: 'restart.requested' });
  }

  noteLoginChanged(): void {
    this.#send({ type: 'login.changed' });
  }

  /** Resolves once it is in none of these states, or is closed, or `signal` aborts. */
  async settled(signal?: AbortSignal, passing: McpStatus['state'][] = ['starting']): Promise<void> {
    await waitFor(this.#actor, (it) => it.status !== 'active' || !passing.includes(this.status.state), {
      signal,
    }).catch(() => {});
  }

  async close(isCrash = false): Promise<void> {
    this.#hasCrashed = isCrash;
    this.#actor.stop();
    await this.#ended;
  }

  get #isKeptOut(): boolean {
    return typeof this.spec !== 'string' && isKeptOut(this.declared, this.spec);
  }

  /** At a Session's first call, where people would otherwise wonder why it sees none of their files. */
  #tellKeptOut({ sessionId, runId }: ToolContext): void {
    const session = this.#isKeptOut && this.host.sessions.find(sessionId);
    if (!session || this.#told.has(session)) return;
    this.#told.add(session);
    const text = `The MCP server "${this.declared.name}": ${keptOut}`;
    session.transcript.append({ type: 'notice', text, runId });
  }

  #send(event: McpServerEvent): void {
    sendIfActive(this.#actor, event);
  }

  /** The work of the `linked` state. It returns what ends it. */
  #serve(spec: Spec): () => void {
    const left = new AbortController();
    const { signal } = left;
    const send = (event: McpServerEvent): void => void (signal.aborted || this.#send(event));
    let isLost = false;
    let process: ManagedProcess | undefined;
    let link: McpConnection | undefined;
    const onLost = (cause: string): void => {
      isLost = true;
      send({ type: 'link.lost', error: oneLine(redact(cause, this.#secrets(spec)), limits.previewLength) });
    };

    const onRefusal = (cause: string, isPartial: boolean): void => {
      const error = redact(cause, this.#secrets(spec));
      send({ type: isPartial ? 'scope.refused' : 'token.refused', error });
    };

    const open = async (before: Promise<unknown>): Promise<void> => {
      await before;
      signal.throwIfAborted();
      // The process starts up while the SDK loads.
      if (spec.type === 'stdio')
        process = await launch(this.host, this.declared, spec, this.placement, signal);
      const [{ McpConnection }, { causeOf }] = await Promise.all([
        import('./link.ts'),
        import('./errors.ts'),
      ]);
      signal.throwIfAborted();
      const fail = (error: unknown): void => onLost(causeOf(error));
      let onToolsChanged: (() => void) | undefined;
      const opened = new McpConnection(
        spec,
        process,
        { onToolsChanged: () => onToolsChanged?.(), onLost },
        this.login?.fetchFor(spec, this.placement.env, onRefusal),
      );
      this.#link = link = opened;
      opened.open().then(() => {
        onToolsChanged = this.#lister(() => this.#list(opened, spec, signal).catch(fail));
        onToolsChanged();
      }, fail);
      if (!process) return;
      void deathOf(process, this.#secrets(spec)).then((cause) =>
        cause ? onLost(cause) : send({ type: 'process.ended' }),
      );
    };
    const opening = open(this.#ended).catch((error: unknown) => onLost(explained(error)));

    return () => {
      left.abort();
      this.#ended = opening.then(async () => {
        await link?.close(!isLost && !this.#hasCrashed).catch(() => {});
        await process?.end();
      });
    };
  }

  /** Any number of changes during one listing cost one more. */
  #lister(list: () => Promise<void>): () => void {
    let isDue = false;
    let rested: Promise<void> | undefined;
    return () => {
      if (isDue) return;
      isDue = true;
      this.#listing = this.#listing.then(async () => {
        await rested;
        isDue = false;
        rested = sleep(limits.mcpRelistMs);
        await list();
      });
    };
  }

  async #list(link: McpConnection, spec: Spec, signal: AbortSignal): Promise<void> {
    const server = this.declared.name;
    const { tools, warnings } = await offeredTools(server, spec, await link.listTools());
    if (signal.aborted) return;
    [this.listed, this.#warnings] = [tools, warnings];
    this.#prompts = this.#listPrompts(link, spec, signal).catch((error: unknown) => {
      const cause = oneLine(redact(explained(error), this.#secrets(spec)), limits.previewLength);
      if (!signal.aborted) warnings.push(`Its prompts can't be listed. ${cause}`);
      return [];
    });
    this.#tools = tools.map(({ name, description, inputSchema, toolName, readOnly }) => ({
      descriptor: { name, description, inputSchema },
      input: anyObject,
      takesUnlisted: true,
      server,
      parallel: readOnly,
      changesFiles: !readOnly,
      intent: () => ({ kind: 'mcp', server, prefix: prefixOf(server), readOnly }),
      run: (input, context) => this.#call(spec, { toolName, readOnly }, input as object, context),
    }));
    this.#send({ type: 'tools.listed' });
  }

  /** Beside the tools, which must not wait for them. */
  async #listPrompts(link: McpConnection, spec: Spec, signal: AbortSignal): Promise<ServerPrompt[]> {
    const listed = readPrompts(await link.listPrompts());
    const prompts = listed.map((it) => ({ ...it, description: redact(it.description, this.#secrets(spec)) }));
    if (!signal.aborted) keepPrompts(this.host, this.declared, prompts);
    return prompts;
  }

  async #call(spec: Spec, tool: Callee, input: object, context: ToolContext): Promise<ToolResult> {
    const caller: Caller = {
      sessionId: context.rootSessionId,
      signal: context.signal,
      progress: (text) => context.progress(redact(text, this.#secrets(spec))),
      elicit: (request, signal) => this.#elicit(spec, context, request, signal),
    };
    const result = await this.#use(context.signal, (link) => {
      this.#tellKeptOut(context);
      return link.call(tool, input, caller);
    });
    // Tools that this call has added belong in the very next request.
    await within(limits.mcpWaitMs, this.#listing, context.signal);
    return result;
  }

  async #use(signal: AbortSignal, work: (link: McpConnection) => Promise<ToolResult>): Promise<ToolResult> {
    const { spec } = this;
    this.#send({ type: 'server.needed' });
    if (typeof spec !== 'string')
      await within(spec.timeoutMs, this.settled(signal, ['starting', 'backingOff']), signal);
    const { name, state, error = '' } = this.status;
    if (signal.aborted) return { text: 'Not run: it was stopped first.', isError: true };
    const isClosed = this.#actor.getSnapshot().status !== 'active';
    if (state !== 'ready' || !this.#link || isClosed || typeof spec === 'string') {
      return { text: `Not run: the MCP server "${name}" is not running. ${error}`.trim(), isError: true };
    }
    this.#calls++;
    this.#send({ type: 'call.started' });
    try {
      const result = await work(this.#link);
      return { ...result, text: redact(result.text, this.#secrets(spec)) };
    } finally {
      if (--this.#calls === 0) this.#send({ type: 'calls.ended' });
    }
  }

  /** For a person's Input, which has no Run yet in which a question could be put. */
  async #textFor(
    sessionId: string,
    work: (link: McpConnection, caller: Caller) => Promise<ToolResult>,
  ): Promise<string> {
    const { signal } = new AbortController();
    const caller: Caller = { sessionId, signal, progress() {}, elicit: async () => ({ action: 'decline' }) };
    const { text, isError, images = [] } = await this.#use(signal, (link) => work(link, caller));
    if (isError) throw new TroupeError('invalid_params', `${this.declared.name}: ${text}`);
    return images.length > 0 ? `${text}\n[Its images are left out.]` : text;
  }

  async #elicit(
    spec: Spec,
    { sessionId, runId, callId: toolCallId }: ToolContext,
    request: unknown,
    signal: AbortSignal,
  ): Promise<ElicitResult> {
    const { elicit } = await import('./elicitation.ts');
    const [session, { name }] = [this.host.sessions.find(sessionId), this.declared];
    const hide = (text: string): string => redact(text, this.#secrets(spec)).toWellFormed();
    if (!session?.run || signal.aborted) return { action: 'cancel' };
    if (session.run.authority.unattended) {
      const asked = oneLine(hide(String(Object(request).message)), limits.previewLength);
      const text = `There is nobody to ask, so this question of the MCP server "${name}" was declined: ${asked}`;
      session.transcript.append({ type: 'notice', text, runId });
      return { action: 'decline' };
    }
    return elicit(name, request, (asked) => {
      const questions = asked.map((it) => ({
        ...it,
        question: hide(it.question),
        choices: it.choices?.map(hide),
      }));
      return session.interactions.ask(
        { kind: 'question', options: { questions } },
        { runId, toolCallId },
        signal,
      );
    });
  }

  #secrets(spec: Spec): string[] {
    try {
      return [...spec.secrets, ...this.host.environment.secrets(this.placement.env).values];
    } catch {
      // The config is broken just now, and a server is given none of those unless it names them.
      return spec.secrets;
    }
  }
}
