import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  type ElicitResult,
  isInputRequiredResult,
  type McpSubscription,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  type ServerCapabilities,
  StreamableHTTPClientTransport,
  type Transport,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import { build } from '../../../contract/build.ts';
import { messageOf } from '../../../contract/errors.ts';
import { limits, longestTimerMs } from '../../../contract/limits.ts';
import type { McpTool } from '../../../contract/methods/mcp.ts';
import { within } from '../../../contract/waits.ts';
import type { ManagedProcess } from '../../../tools/processes/managed-process.ts';
import type { ToolResult } from '../../../tools/tool.ts';
import { type Call, type Caller, Calls } from './calls.ts';
import type { Spec } from './entry.ts';
import { causeOf, isAnswer, refusal, refusesRevision } from './errors.ts';
import { httpTransport } from './http.ts';
import { inTime } from './in-time.ts';
import { type Fetch, TurnedAway } from './login.ts';
import { describeResources, listInput, type ResourceAction, readInput, resourceTools } from './resources.ts';
import { toResult } from './result.ts';
import { stdioTransport } from './stdio.ts';

export type Callee = Pick<McpTool, 'toolName' | 'readOnly'>;

export interface LinkEvents {
  onToolsChanged(): void;
  onLost(cause: string): void;
}

const resourceList = ['resources/list', 'resources'] as const;
const templateList = ['resources/templates/list', 'resourceTemplates'] as const;

/** One conversation with a server, from its greeting to its close. */
export class McpConnection {
  readonly #client = new Client(
    { name: 'troupe', version: build.version },
    { logger: {}, capabilities: { elicitation: { form: {}, url: {} } } },
  );
  readonly #calls = new Calls();
  #resourceActions = new Map<string, ResourceAction>();
  #hasLinks = false;
  readonly #newTransport: () => Transport;
  #transport: Transport;
  #subscription: McpSubscription | undefined;
  #isProbing = false;

  constructor(
    private readonly spec: Spec,
    process: ManagedProcess | undefined,
    private readonly events: LinkEvents,
    send?: Fetch,
  ) {
    const onFlood = (): void =>
      events.onLost(`It sent a message of more than ${limits.mcpMessageBytes} bytes.`);
    this.#newTransport = () =>
      process ? stdioTransport(process, onFlood) : httpTransport(spec, onFlood, send);
    this.#transport = this.#newTransport();
    this.#client.setNotificationHandler('notifications/tools/list_changed', events.onToolsChanged);
    this.#client.setNotificationHandler('notifications/prompts/list_changed', events.onToolsChanged);
    this.#client.setNotificationHandler('notifications/resources/list_changed', () => {
      if (this.#resourceActions.size === 0) events.onToolsChanged();
    });
    this.#client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) =>
      this.#calls.elicit(params, mcpReq.signal),
    );
  }

  /** With `initialize` first, since some servers exit at anything else. One too new for that is asked its own way. */
  async open(): Promise<void> {
    // The machine's own limit comes first.
    const connect = (): Promise<void> =>
      inTime(limits.mcpStartMs * 2, (options) => this.#client.connect(this.#transport, options));
    await connect().catch((error: unknown) => {
      if (!refusesRevision(error)) throw error;
      this.#client.setVersionNegotiation({ mode: 'auto' });
      this.#transport = this.#newTransport();
      return connect();
    });
    if (this.spec.type !== 'stdio') this.#client.onerror = () => void this.#probe();
  }

  /** Its own tools, and those for its resources if it has any. */
  async listTools(): Promise<unknown[]> {
    await this.#subscribe();
    const [own, hasResources] = await Promise.all([
      this.#offers.tools ? this.#listAll('tools/list', 'tools') : [],
      this.#hasResources(),
    ]);
    const more = hasResources ? resourceTools(own) : [];
    this.#resourceActions = new Map(more.map(({ name, action }) => [name, action]));
    return [...own, ...more];
  }

  async listPrompts(): Promise<unknown[]> {
    return this.#offers.prompts ? this.#listAll('prompts/list', 'prompts') : [];
  }

  call({ toolName: name, readOnly }: Callee, input: object, caller: Caller): Promise<ToolResult> {
    const action = this.#resourceActions.get(name);
    if (action) {
      const { data, error } = (action === 'read' ? readInput : listInput).safeParse(input);
      if (!data) return Promise.resolve({ text: z.prettifyError(error), isError: true });
      if ('uri' in data) return this.readResource(data.uri, caller);
      return this.#ask(caller, true, (call) => this.#listResources(data.cursor || undefined, call));
    }
    return this.#ask(caller, readOnly, async (call) => {
      const result = await this.#converse(call, (answers, options) =>
        this.#client.callTool({ name, arguments: { ...input }, ...answers }, options),
      );
      // A server need not list what it links to.
      if (this.#resourceActions.size === 0 && result.content.some(({ type }) => type === 'resource_link')) {
        this.#hasLinks = true;
        this.events.onToolsChanged();
      }
      return toResult(result);
    });
  }

  readResource(uri: string, caller: Caller): Promise<ToolResult> {
    return this.#ask(caller, true, async (call) => {
      // The SDK's cache would give one Session what was read for another.
      const { contents } = await this.#converse(call, (answers, options) =>
        this.#client.readResource({ uri, ...answers }, { ...options, cacheMode: 'bypass' }),
      );
      return toResult({ content: contents.map((resource) => ({ type: 'resource', resource })) });
    });
  }

  getPrompt(name: string, given: Record<string, string>, caller: Caller): Promise<ToolResult> {
    return this.#ask(caller, true, async (call) => {
      const { messages } = await this.#converse(call, (answers, options) =>
        this.#client.getPrompt({ name, arguments: given, ...answers }, options),
      );
      if (messages.length === 0) return { text: '' };
      const isDialogue = messages.some(({ role }) => role !== 'user');
      return toResult({
        content: messages.flatMap(({ role, content }) =>
          isDialogue ? [{ type: 'text', text: `[${role}]` }, content] : [content],
        ),
      });
    });
  }

  /** Calls in flight end at once, unless `isPolite` has an HTTP server told first that it may forget us. */
  async close(isPolite: boolean): Promise<void> {
    this.#client.onerror = undefined;
    const transport = this.#transport;
    if (isPolite && transport instanceof StreamableHTTPClientTransport) {
      await within(limits.closeFlushMs, transport.terminateSession());
    }
    await this.#client.close();
  }

  get #isModern(): boolean {
    return this.#client.getProtocolEra() === 'modern';
  }

  get #offers(): ServerCapabilities {
    return this.#client.getServerCapabilities() ?? {};
  }

  /** The protocol confirms no cancellation, so a call that got no answer is `unknown`. */
  async #ask(
    caller: Caller,
    readOnly: boolean,
    work: (call: Call) => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const [{ signal }, { timeoutMs }] = [caller, this.spec];
    const call = this.#calls.begin(caller, timeoutMs);
    try {
      const result = await work(call);
      return { ...result, text: [result.text, ...call.notes].join('\n') };
    } catch (error) {
      if (!call.signal.aborted && isAnswer(error))
        return { text: [causeOf(error), ...call.notes].join('\n'), isError: true };
      const cause = signal.aborted
        ? 'The call was stopped, and the server told to cancel it'
        : call.isLate
          ? `The server did not answer in time (its "timeoutMs" is ${timeoutMs})`
          : `The connection to the server failed in mid-call (${causeOf(error)})`;
      // A read that failed has left nothing to doubt, and need not end its Run.
      if (readOnly && !signal.aborted) return { text: `${cause}.`, isError: true };
      const text = `${cause}. Its outcome is unknown: it may have had its effect in full, in part or not at all. Check before you repeat it.`;
      return { text, isError: true, unconfirmed: true };
    } finally {
      this.#calls.end(call);
    }
  }

  /** Sends a request, and again while the server's answer is a question. The SDK would not say which call asks. */
  async #converse<Result>(
    call: Call,
    send: (answers: object, options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    const options = { ...optionsOf(call), allowInputRequired: true };
    let answers = {};
    for (let round = 0; round < limits.mcpQuestionRounds; round++) {
      let result: Result;
      try {
        result = await send(answers, options);
      } catch (error) {
        if (!(error instanceof UrlElicitationRequiredError) || round > 0) throw error;
        for (const it of error.elicitations) if ((await answerOf(call, it)).action !== 'accept') throw error;
        continue;
      }
      if (!isInputRequiredResult(result)) return result;
      const responses: [string, ElicitResult][] = [];
      for (const [key, { params }] of Object.entries(result.inputRequests ?? {}))
        responses.push([key, await answerOf(call, params)]);
      if (responses.length === 0) await sleep(limits.mcpBackoffMs, undefined, { signal: call.signal });
      answers = { inputResponses: Object.fromEntries(responses), requestState: result.requestState };
    }
    throw refusal(`The server still had questions after ${limits.mcpQuestionRounds} rounds.`);
  }

  async #page(
    method: string,
    key: string,
    cursor: string | undefined,
    options?: RequestOptions,
  ): Promise<{ items: unknown[]; next: string | undefined }> {
    if (!options) return inTime(limits.mcpStartMs, (own) => this.#page(method, key, cursor, own));
    // The SDK's own schema would refuse a whole list for one odd item.
    const page = z
      .object({ [key]: z.array(z.unknown()) })
      .and(z.object({ nextCursor: z.string().nullish() }));
    const given = await this.#client.request({ method, params: { cursor } }, page, options);
    return { items: given[key] ?? [], next: given.nextCursor || undefined };
  }

  async #listAll(method: string, key: string, options?: RequestOptions): Promise<unknown[]> {
    let all: unknown[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < limits.mcpToolPages; pages++) {
      const { items, next } = await this.#page(method, key, cursor, options);
      all = all.concat(items);
      if (!next) return all;
      cursor = next;
    }
    throw refusal(`Its list of ${key} has not ended after ${limits.mcpToolPages} pages.`);
  }

  /** Many servers claim resources and have none. Once it had some it counts for good, so that the tools stay the same. */
  async #hasResources(): Promise<boolean> {
    if (!this.#offers.resources) return false;
    if (this.#hasLinks || this.#resourceActions.size > 0) return true;
    const hasSome = (method: string, key: string): Promise<boolean> =>
      inTime(limits.mcpResourcesMs, (options) => this.#page(method, key, undefined, options)).then(
        ({ items, next }) => items.length > 0 || !!next,
        (error: unknown) => !isAnswer(error),
      );
    return (await Promise.all([hasSome(...resourceList), hasSome(...templateList)])).includes(true);
  }

  async #listResources(cursor: string | undefined, call: Call): Promise<ToolResult> {
    const options = optionsOf(call);
    const unlessMissing = (error: unknown): undefined => {
      if (!(error instanceof ProtocolError) || error.code !== ProtocolErrorCode.MethodNotFound) throw error;
    };
    const [page, templates = []] = await Promise.all([
      this.#page(...resourceList, cursor, options).catch(unlessMissing),
      cursor ? [] : this.#listAll(...templateList, options).catch(unlessMissing),
    ]);
    const lines = [
      ...describeResources(page?.items ?? []),
      ...(templates.length > 0 ? ['Templates:', ...describeResources(templates)] : []),
      ...(page?.next ? [`For more, give the cursor ${JSON.stringify(page.next)}.`] : []),
    ];
    return { text: lines.join('\n') || 'It lists no resources.' };
  }

  /** From the 2026-07-28 revision on, a server tells of changes only while it is asked to. */
  async #subscribe(): Promise<void> {
    const { tools, prompts, resources } = this.#offers;
    const changes = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
    };
    if (this.#subscription || !this.#isModern || !Object.values(changes).includes(true)) return;
    this.#subscription = await inTime(limits.mcpStartMs, (options) =>
      this.#client.listen(changes, options),
    ).catch((error: unknown) => {
      // One that has no room for another listener still has its tools.
      if (!isAnswer(error)) throw error;
      return undefined;
    });
    void this.#subscription?.closed.then(() => {
      this.#subscription = undefined;
      this.events.onToolsChanged();
    });
  }

  /** HTTP has no connection to lose. After any fault, a ping tells whether the server is there and still knows us. */
  async #probe(): Promise<void> {
    if (this.#isProbing) return;
    this.#isProbing = true;
    await inTime<unknown>(limits.mcpStartMs, (options) =>
      this.#client[this.#isModern ? 'discover' : 'ping'](options),
    ).catch((error: unknown) => {
      if (!(error instanceof ProtocolError || error instanceof TurnedAway))
        this.events.onLost(causeOf(error));
    });
    this.#isProbing = false;
  }
}

function optionsOf(call: Call): RequestOptions {
  return {
    signal: call.signal,
    timeout: longestTimerMs,
    onprogress({ message, progress: done, total }) {
      call.rewind();
      call.caller.progress(message ?? (total ? `${done} of ${total}` : `${done}`));
    },
  };
}

function answerOf(call: Call, request: unknown): Promise<ElicitResult> {
  return call.elicit(request).catch((error: unknown) => {
    throw refusal(`The server asked for something that can't be given. ${messageOf(error)}`);
  });
}
