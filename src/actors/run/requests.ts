import { randomUUID } from 'node:crypto';
import { TroupeError } from '../../contract/errors.ts';
import { extended } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { ModelDelta, ModelFailure, ModelOutcome, ModelRequest } from '../../contract/model.ts';
import { runErrorOf } from '../../contract/run.ts';
import type { RequestPurpose, RequestRecord, RequestTarget, Usage } from '../../contract/statistics.ts';
import { redact } from '../../contract/text.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { noKey, senderOf, takesNoRequests } from '../../providers/catalog.ts';
import { safeDetail } from '../../providers/error-detail.ts';
import { costOf, type RequestPrefix, type SessionTables } from '../../store/rows.ts';
import { explained, ownFaultOf } from '../../system/own-fault.ts';
import { partWithoutKeys } from '../../tools/secrets/reply.ts';
import type { Authority } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import { refusalsOf } from './refusals.ts';
import { type Route, registrationOf } from './route.ts';
import { noteSpending, overBudget, pricingOf } from './spending.ts';

type Row = SessionTables['requests'];

/** A shorter key is a local server's placeholder, such as `x`. Redacting that would garble the message. */
const shortestRealKey = 8;

export interface Attempt {
  route: Route;
  request: ModelRequest;
  authority: Authority;
  signal: AbortSignal;
  requestId?: string;
  prefix?: RequestPrefix;
  onDelta?(delta: ModelDelta): void;
  /** Is told, before any delta, of the keys that will be struck from the finished reply. */
  onKeys?(keys: readonly string[]): void;
}

/** What a record is made of, beside its attempt. */
interface Exchange {
  target: RequestTarget;
  /** Struck from the reply and from a failure's detail. */
  keys: string[];
  /** Its own key, which is struck from a failure's message too. */
  ownKey?: string;
  perform(request: ModelRequest): Promise<ModelOutcome>;
}

function purposeOf({ request: { purpose }, route }: Attempt): RequestPurpose {
  return purpose === 'primary' && route.fallback ? 'fallback' : purpose;
}

/** A Run's physical requests. Each gets its own key, is stored before it is sent, and is counted once. */
export class Requests {
  readonly #inFlight: Set<Row>;
  /** The last attempt for each purpose, where it failed: the next one belongs to the same logical request. */
  readonly #failed = new Map<RequestPurpose, RequestRecord>();
  /** Set from the Run's first request to a fallback, until it goes back to the chosen provider. */
  #chain: { chainId: string; attempt: number } | undefined;

  constructor(
    private readonly session: SessionParts,
    private readonly runId: string,
    leftInFlight: Row[] = [],
  ) {
    this.#inFlight = new Set(leftInFlight);
  }

  get anyInFlight(): boolean {
    return this.#inFlight.size > 0;
  }

  async send(attempt: Attempt): Promise<ModelOutcome> {
    const { route, authority, signal, onDelta } = attempt;
    if (route.provider.launch) throw takesNoRequests(route.provider.name);
    const hindrance = await this.#hindrance(attempt);
    if (hindrance) return { failure: hindrance };
    const { environment } = this.session.services;
    const apiKey = await this.#keyFor(attempt);
    signal.throwIfAborted();

    const keys = [...environment.secrets(authority.env).values];
    // A leased key is not among the environment's secrets, so it is added here.
    if (apiKey && apiKey.trim().length >= limits.shortestKeyInReply) keys.push(apiKey.trim());
    attempt.onKeys?.(keys);
    return this.#record(attempt, {
      target: this.#targetOf(attempt),
      keys,
      ownKey: apiKey,
      perform: (request) =>
        senderOf(route.provider)(request, {
          apiKey,
          isKeyLeased: authority.bound?.credential !== undefined,
          environments: [authority.env ?? {}, environment.hostEnv],
          signal,
          timeouts: environment.config().timeouts,
          onDelta: (delta) => signal.aborted || onDelta?.(delta),
        }),
    });
  }

  /** Records an outside agent's turn. Its wire can't be seen, so it counts as an operation. */
  async operate(
    attempt: Attempt & { requestId: string },
    takeTurn: () => Promise<ModelOutcome>,
  ): Promise<ModelOutcome> {
    const { runId, session } = this;
    const hindrance = await this.#hindrance(attempt);
    if (hindrance) return { failure: hindrance };
    attempt.signal.throwIfAborted();
    const actorPath = session === session.root ? undefined : session.actorPath;
    return this.#record(attempt, {
      target: { kind: 'operation', operationId: attempt.requestId, runId, actorPath },
      keys: [...session.services.environment.secrets(attempt.authority.env).values],
      perform: takeTurn,
    });
  }

  /** Throws where the Run's lease does not reach that far. */
  async #hindrance({ route, authority }: Attempt): Promise<ModelFailure | undefined> {
    const hindrance = route.obstacle ?? (await overBudget(this.session, this.runId, route));
    const { name } = route.provider;
    const isCovered = authority.bound?.credential?.providers.includes(name) ?? true;
    if (hindrance || isCovered || registrationOf(this.session)) return hindrance;
    throw new TroupeError(
      'credential_unavailable',
      `This turn's lease does not cover the provider "${name}".`,
    );
  }

  async #record(attempt: Attempt, { target, keys, ownKey, perform }: Exchange): Promise<ModelOutcome> {
    const { route, request, signal } = attempt;
    const [lane, purpose] = [request.purpose, purposeOf(attempt)];
    const row = this.#open(attempt, target, this.#failed.get(lane));
    this.#failed.delete(lane);
    let outcome: ModelOutcome;
    try {
      await this.session.journal.stored();
      signal.throwIfAborted();
      outcome = await perform(purpose === lane ? request : { ...request, purpose });
    } catch (error) {
      if (signal.aborted) this.#close(row, { state: 'interrupted' });
      signal.throwIfAborted();
      // An embedder's provider may throw, and quote its key as it does.
      outcome = {
        failure: {
          kind: ownFaultOf(error) ? 'host_failed' : 'provider',
          message: explained(error),
          retryable: false,
        },
      };
    }

    const { usage } = outcome;
    // A reply is not lost for want of the price list.
    const ofTokens = usage && (await pricingOf(route).catch(() => undefined))?.(usage, row.record.startedAt);
    const fee = (lane === 'search' && route.provider.server?.habitsOf(route.model).searchUsd) || 0;
    const costUsd = ofTokens === undefined ? undefined : ofTokens + fee;
    if ('parts' in outcome) {
      this.#close(row, { state: 'completed', usage, costUsd });
      if (lane === 'primary') refusalsOf(this.session, route).noteReply();
      return { ...outcome, parts: outcome.parts.map((part) => partWithoutKeys(part, keys)) };
    }
    const own = ownKey && ownKey.length >= shortestRealKey ? [ownKey] : [];
    const failure = {
      ...outcome.failure,
      message: redact(outcome.failure.message, own),
      detail: safeDetail(outcome.failure.detail, [...own, ...keys]),
    };
    this.#close(row, {
      state: signal.aborted ? 'interrupted' : 'failed',
      usage,
      costUsd,
      error: runErrorOf(failure),
    });
    if (lane !== 'classifier' && lane !== 'search') this.#failed.set(lane, row.record);
    return { usage, failure: this.#remedied(failure, attempt) };
  }

  /** A refusal that a change to the request may mend is worth another attempt at once. */
  #remedied(failure: ModelFailure, { route, request, signal }: Attempt): ModelFailure {
    if (failure.kind !== 'invalid_request' || signal.aborted || request.purpose === 'side_question')
      return failure;
    const remedy =
      failure.remedy ??
      (request.purpose === 'primary' && refusalsOf(this.session, route).noteRefusal(failure, request));
    if (!remedy) return failure;
    this.session.transcript.append({
      type: 'notice',
      text: `${failure.message} ${remedy}`,
      runId: this.runId,
    });
    return { ...failure, remedy, retryable: true, retryAfterMs: 0 };
  }

  /** The Run is over, so the requests that are still in flight are recorded as `unknown`. */
  giveUp(): void {
    for (const row of this.#inFlight) this.#close(row, { state: 'unknown' });
  }

  async #keyFor(attempt: Attempt): Promise<string | undefined> {
    const { route, authority, signal } = attempt;
    const credential = authority.bound?.credential;
    if (credential) {
      const [provider, purpose] = [route.provider.name, purposeOf(attempt)];
      return credential.resolve(
        { sessionId: this.session.root.id, provider, purpose, target: this.#targetOf(attempt) },
        signal,
      );
    }
    const found = this.session.services.environment.findKey(route.provider, authority.env);
    const { key, source } = await unlessAborted(found, signal);
    if (source !== 'missing') return key;
    throw noKey(route.provider);
  }

  #open(attempt: Attempt, target: RequestTarget, previous?: RequestRecord): Row {
    const { route, prefix, requestId = randomUUID() } = attempt;
    const { journal, clock } = this.session;
    const isOperation = target.kind === 'operation';
    const record: RequestRecord = {
      requestId,
      logicalRequestId: previous?.logicalRequestId ?? requestId,
      attempt: (previous?.attempt ?? 0) + 1,
      previousRequestId: previous?.requestId,
      provider: route.provider.name,
      model: route.model,
      purpose: purposeOf(attempt),
      target,
      route: this.#placeInChain(route, requestId),
      state: 'sent',
      startedAt: clock.now(),
      revision: 1,
    };
    const row = { seq: journal.nextSeq(), record, prefix };
    journal.count('requests', row, (totals) => {
      totals.cost = costOf(totals);
      // No later Host closes its record, so it counts as unpriced until it is closed.
      if (target.kind === 'side_question') totals.cost.unpricedRequests++;
      if (isOperation) totals.operations = (totals.operations ?? 0) + 1;
      else totals.physicalRequests++;
      if (!isOperation && (!previous || previous.target.kind === 'operation')) totals.requests++;
    });
    this.#inFlight.add(row);
    return row;
  }

  #placeInChain({ fallback }: Route, requestId: string): RequestRecord['route'] {
    const { chainId = requestId, attempt = 0 } = this.#chain ?? {};
    this.#chain = fallback && { chainId, attempt: attempt + 1 };
    return fallback && { ...fallback, ...this.#chain };
  }

  #close(row: Row, end: Pick<RequestRecord, 'state' | 'usage' | 'costUsd' | 'error'>): void {
    if (!this.#inFlight.delete(row)) return;
    const { journal, clock } = this.session;
    row.record = extended(row.record, { endedAt: clock.now(), revision: row.record.revision + 1, ...end });
    const { state, usage, costUsd } = end;
    if (costUsd) noteSpending(this.session, this.runId, costUsd);
    // A request that was turned away is not billed.
    const isUnpriced = costUsd === undefined && (usage !== undefined || state !== 'failed');
    journal.count('requests', row, (totals) => {
      if (totals.cost) totals.cost.usd += costUsd ?? 0;
      if (totals.cost && row.record.target.kind === 'side_question') totals.cost.unpricedRequests--;
      if (totals.cost && isUnpriced) totals.cost.unpricedRequests++;
      if (!usage) return;
      totals.requestsWithUsage++;
      for (const key of Object.keys(totals.usage) as (keyof Usage)[]) totals.usage[key] += usage[key];
    });
  }

  #targetOf({ request }: Attempt): RequestTarget {
    const { runId, session } = this;
    if (request.purpose === 'side_question') return { kind: 'side_question', runId };
    if (session === session.root) return { kind: 'run', runId };
    return { kind: 'agent_turn', runId, turnId: runId, actorPath: session.actorPath };
  }
}
