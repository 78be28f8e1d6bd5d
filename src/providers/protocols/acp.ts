import { Readable, Writable } from 'node:stream';
import type * as acp from '@agentclientprotocol/sdk';
import { client, methods, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { build } from '../../contract/build.ts';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { RunError } from '../../contract/run.ts';
import { oneLine } from '../../contract/text.ts';

/** Hears an agent during one turn. */
export interface Listener {
  update(update: acp.SessionUpdate): void;
  permit(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionOutcome>;
}

const authRequired = RequestError.authRequired().code;
const hungUp: RunError = { kind: 'provider', message: 'ended unexpectedly.' };
const flooded: RunError = {
  kind: 'output_limit',
  message: `sent more than ${limits.replyBytes} bytes in one turn (replyBytes).`,
};

/** The client's side of one ACP conversation. The agent is offered no files, terminal or MCP servers. */
export class AcpLink {
  takesImages = false;
  /** The start of its output, where that is no message. Such lines are skipped, since real agents log some. */
  junk: Buffer | undefined;
  readonly #connection: acp.ClientConnection;
  #sessionId = '';
  #listener: Listener | undefined;
  #bytes = 0;

  constructor({ stdin, stdout }: { stdin: Writable; stdout: Readable }, onLost: (fault: RunError) => void) {
    const { session } = methods.client;
    this.#connection = client({ name: 'troupe' })
      .onNotification(session.update, ({ params }) => {
        if (params.sessionId === this.#sessionId) this.#listener?.update(params.update);
      })
      .onRequest(session.requestPermission, async ({ params, signal }) => ({
        outcome: (await this.#listener?.permit(params, signal)) ?? { outcome: 'cancelled' },
      }))
      .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream));
    stdout.once('data', (chunk: Buffer) => {
      if (!chunk.includes('"jsonrpc"')) this.junk = chunk;
    });
    stdout.on('data', (chunk: Buffer) => {
      this.#bytes += chunk.length;
      if (this.#bytes > limits.replyBytes) onLost(flooded);
    });
    void this.#connection.closed.then(() => onLost(hungUp));
  }

  /** Says whether the agent could be told the model, where one is given. */
  async open(cwd: string, model: string | undefined): Promise<boolean> {
    const { agent } = this.#connection;
    const { initialize, session } = methods.agent;
    const { protocolVersion, agentCapabilities } = await agent.request(initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: 'troupe', title: 'Troupe', version: build.version },
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(`It speaks version ${protocolVersion} of ACP, and Troupe version ${PROTOCOL_VERSION}.`);
    }
    this.takesImages = agentCapabilities?.promptCapabilities?.image === true;
    const { sessionId, configOptions } = await agent.request(session.new, { cwd, mcpServers: [] });
    this.#sessionId = sessionId;
    const choice = configOptions?.find(({ category }) => category === 'model');
    if (!model || !choice) return !model;
    await agent.request(session.setConfigOption, { sessionId, configId: choice.id, value: model });
    return true;
  }

  async prompt(prompt: acp.ContentBlock[], listener: Listener): Promise<acp.StopReason> {
    this.#listener = listener;
    this.#bytes = 0;
    try {
      const request: acp.PromptRequest = { sessionId: this.#sessionId, prompt };
      return (await this.#connection.agent.request(methods.agent.session.prompt, request)).stopReason;
    } finally {
      this.#listener = undefined;
    }
  }

  cancel(): void {
    // It fails only on a closed connection, which is reported by itself.
    this.#connection.agent
      .notify(methods.agent.session.cancel, { sessionId: this.#sessionId })
      .catch(() => {});
  }

  close(): void {
    this.#connection.close();
  }

  /** What a throw of `open` or `prompt` means, in words that follow the agent's name. */
  faultOf(error: unknown): RunError {
    if (this.#connection.signal.aborted) return hungUp;
    const { code, data } = error instanceof RequestError ? error : { code: undefined, data: undefined };
    // The SDK answers a throw with "Internal error", and puts its words in `details`.
    const { details } = (data ?? {}) as { details?: unknown };
    const said = typeof details === 'string' ? `${messageOf(error)}: ${details}` : messageOf(error);
    const words = oneLine(said, limits.previewLength);
    if (code !== authRequired) return { kind: 'provider', message: `failed: ${words}` };
    return { kind: 'auth', message: `needs a login (${words}). Log in with its own command, in a terminal.` };
  }
}
