import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Bound } from '../actors/authority.ts';
import { withoutPauses } from '../actors/clock.ts';
import type { Services } from '../actors/services.ts';
import type { Binding, CredentialRequest } from '../contract/authorization.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits, longestTimerMs } from '../contract/limits.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import type { Callbacks } from '../contract/wire.ts';
import type { Tool, ToolContext, ToolResult } from '../tools/tool.ts';
import type { Peer } from '../transport/peer.ts';
import { foreignTools } from './foreign-tool.ts';

interface Lease {
  providers?: readonly string[];
  tools?: readonly Tool[];
  expiry?: unknown;
}

// An HTTP library would refuse any other header, and quote it in its error.
const resolved = z.object({
  secret: z
    .string()
    .trim()
    .regex(/^[!-~]+$/),
});
const invoked = z.object({ text: z.string(), isError: z.boolean() });

/** What one connection has lent the Host. None of it is stored, and all of it ends with the connection. */
export class Leases {
  readonly #leases = new Map<string, Lease>();

  constructor(
    private readonly peer: Peer,
    private readonly services: Services,
    private readonly onEnded: () => void,
  ) {}

  lendCredential(providers: string[], expiresAt?: number): string {
    return this.#add(randomUUID(), { providers }, expiresAt);
  }

  async lendTools(descriptors: ToolDescriptor[], expiresAt?: number): Promise<string> {
    const id = randomUUID();
    const lent = await foreignTools(
      descriptors,
      this.services.tools.map(({ descriptor }) => descriptor.name),
      ({ name }) =>
        (input, context) =>
          this.#invoke(id, name, input, context),
    );
    const tools = lent.map((tool) => ({ ...tool, takesUnlisted: true }));
    return this.#add(id, { tools }, expiresAt);
  }

  end(...ids: string[]): void {
    for (const id of ids) {
      this.services.clock.clearTimeout(this.#leases.get(id)?.expiry);
      this.#leases.delete(id);
    }
    if (ids.length > 0) this.onEnded();
  }

  endAll(): void {
    this.end(...this.#leases.keys());
  }

  /** The one way from a binding on the wire to one that work runs under. */
  bind({ credential, hostTools }: Binding = {}): Bound | undefined {
    if (!credential && !hostTools) return undefined;
    const lent = credential && this.#find(credential.leaseId, 'providers');
    const outside = credential?.providers.find((provider) => !lent?.includes(provider));
    if (outside)
      throw new TroupeError('permission_denied', `The lease does not cover the provider "${outside}".`);
    const ids = [credential?.leaseId, hostTools?.leaseId];
    return {
      key: JSON.stringify([ids, credential?.providers.toSorted()]),
      isLive: () => ids.every((id) => id === undefined || this.#leases.has(id)),
      tools: hostTools ? this.#find(hostTools.leaseId, 'tools') : [],
      credential: credential && {
        providers: credential.providers,
        resolve: (request, signal) => this.#resolve(credential.leaseId, request, signal),
      },
    };
  }

  #add(id: string, lease: Lease, expiresAt: number | undefined): string {
    const { clock } = this.services;
    if (this.#leases.size >= limits.leasesPerConnection) {
      const message = `This connection holds ${limits.leasesPerConnection} leases (leasesPerConnection). Revoke some, or reuse one.`;
      throw new TroupeError('overloaded', message, { limit: 'leasesPerConnection' });
    }
    if (expiresAt !== undefined) {
      if (expiresAt <= clock.now())
        throw new TroupeError('invalid_params', '`expiresAt` has passed. Give milliseconds since 1970.');
      this.#expire(id, lease, expiresAt);
    }
    this.#leases.set(id, lease);
    return id;
  }

  #expire(id: string, lease: Lease, expiresAt: number): void {
    const { clock } = this.services;
    const leftMs = expiresAt - clock.now();
    const then = leftMs > longestTimerMs ? () => this.#expire(id, lease, expiresAt) : () => this.end(id);
    lease.expiry = clock.setTimeout(then, Math.min(leftMs, longestTimerMs));
  }

  #find<Kind extends 'providers' | 'tools'>(id: string, kind: Kind): NonNullable<Lease[Kind]> {
    const lent = this.#leases.get(id)?.[kind];
    if (lent) return lent;
    throw unavailable('The lease has ended, or another connection made it. Register a new one.');
  }

  async #resolve(leaseId: string, request: CredentialRequest, signal: AbortSignal): Promise<string> {
    const clock = withoutPauses(this.services.clock);
    const { provider } = request;
    this.#find(leaseId, 'providers');
    signal.throwIfAborted();
    const deadline = new AbortController();
    const timer = clock.setTimeout(() => deadline.abort(), limits.credentialResolveMs);
    const giveUp = (): void => deadline.abort();
    signal.addEventListener('abort', giveUp);
    try {
      const params: Callbacks['credentials.resolve']['params'] = { leaseId, request };
      return resolved.parse(await this.peer.call('credentials.resolve', params, deadline.signal)).secret;
    } catch {
      // What came back may hold the secret, so none of it is passed on.
      const cause = deadline.signal.aborted ? 'did not answer in time' : 'gave no usable key';
      throw unavailable(`The app's resolver ${cause} for "${provider}". No other key was tried.`);
    } finally {
      clock.clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }

  async #invoke(leaseId: string, name: string, input: unknown, context: ToolContext): Promise<ToolResult> {
    const { rootSessionId: sessionId, runId, callId: invocationId, signal } = context;
    this.#find(leaseId, 'tools');
    const params: Callbacks['hostTools.invoke']['params'] = {
      leaseId,
      name,
      input,
      invocation: { sessionId, runId, invocationId },
    };
    try {
      // A Stop asks the handler to end, but only its answer shows that it has.
      return invoked.parse(await this.peer.call('hostTools.invoke', params, signal, { awaitEnd: true }));
    } catch (error) {
      if (!(error instanceof TroupeError) || error.code !== 'outcome_unknown') throw error;
      const text =
        'The app that runs this tool went away in mid-call, so its outcome is unknown. Check before you repeat it.';
      return { text, isError: true, unconfirmed: true };
    }
  }
}

function unavailable(message: string): TroupeError {
  return new TroupeError('credential_unavailable', message);
}
