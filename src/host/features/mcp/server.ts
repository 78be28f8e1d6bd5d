import { setTimeout as sleep } from 'node:timers/promises';
import { type Actor, createActor, type EventObject, fromCallback, waitFor } from 'xstate';
import { z } from 'zod';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { McpStatus, McpTool } from '../../../contract/methods/mcp.ts';
import { oneLine, redact } from '../../../contract/text.ts';
import { within } from '../../../contract/waits.ts';
import { dotted } from '../../../machines/chart.ts';
import { sendIfActive } from '../../../machines/effects.ts';
import { type McpServerEvent, mcpServerMachine } from '../../../machines/mcp-server.ts';
import type { ManagedProcess } from '../../../tools/processes/managed-process.ts';
import type { Tool, ToolContext, ToolResult } from '../../../tools/tool.ts';
import type { HostCore } from '../../core.ts';
import type { Declared } from './declared.ts';
import { isEnabled, type Spec } from './entry.ts';
import { deathOf, isKeptOut, launch, type Placement } from './launch.ts';
import type { Callee, McpConnection } from './link.ts';
import { prefixOf } from './names.ts';
import { offeredTools } from './tools.ts';

const states = ['disabled', 'invalid', 'idle', 'starting', 'ready', 'backingOff', 'failed'] as const;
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
    private readonly spec: Spec | string,
    readonly placement: Placement,
  ) {
    const link = fromCallback<EventObject, unknown>(() => this.#serve(spec as Spec));
    const input = { enabled: isEnabled(declared.entry), error: typeof spec === 'string' ? spec : undefined };
    const { clock } = host.services;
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
    const where = { name, source, file, projectId: project?.projectId, sessionId };
    return { ...where, state, statePath, error, warnings, toolCount: this.tools.length };
  }

  get tools(): readonly Tool[] {
    const snapshot = this.#actor.getSnapshot();
    return snapshot.status === 'active' && !snapshot.matches({ enabled: 'failed' }) ? this.#tools : [];
  }

  /** Starts it if it is idle. All Runs together wait only once, and only so long. */
  need(): Promise<unknown> {
    this.#send({ type: 'server.needed' });
    this.#firstStart ??= within(limits.mcpWaitMs, this.settled());
    return this.#firstStart;
  }

  restart(): void {
    this.#send({ type: 'restart.requested' });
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

    const open = async (before: Promise<unknown>): Promise<void> => {
      await before;
      signal.throwIfAborted();
      // The process starts up while the SDK loads.
      if (spec.type === 'stdio')
        process = await launch(this.host, this.declared, spec, this.placement, signal);
      const { McpConnection, causeOf } = await import('./link.ts');
      signal.throwIfAborted();
      const fail = (error: unknown): void => onLost(causeOf(error));
      let onToolsChanged: (() => void) | undefined;
      const opened = new McpConnection(spec, process, { onToolsChanged: () => onToolsChanged?.(), onLost });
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
    const opening = open(this.#ended).catch((error: unknown) => onLost(messageOf(error)));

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

  async #call(spec: Spec, tool: Callee, input: object, context: ToolContext): Promise<ToolResult> {
    const { signal } = context;
    this.#send({ type: 'server.needed' });
    await within(spec.timeoutMs, this.settled(signal, ['starting', 'backingOff']), signal);
    const { name, state, error = '' } = this.status;
    if (signal.aborted) return { text: 'Not run: it was stopped first.', isError: true };
    if (state !== 'ready' || !this.#link || this.tools.length === 0) {
      return { text: `Not run: the MCP server "${name}" is not running. ${error}`.trim(), isError: true };
    }
    this.#tellKeptOut(context);
    const hide = (text: string): string => redact(text, spec.secrets);
    this.#calls++;
    this.#send({ type: 'call.started' });
    const result = await this.#link.call(tool, input, {
      signal,
      progress: (text) => context.progress(hide(text)),
    });
    if (--this.#calls === 0) this.#send({ type: 'calls.ended' });
    // Tools that this call has added belong in the very next request.
    await within(limits.mcpWaitMs, this.#listing, signal);
    return { ...result, text: hide(result.text) };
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
