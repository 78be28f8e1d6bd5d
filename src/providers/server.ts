import type { PriceOptions } from '@pydantic/genai-prices';
import { limits } from '../contract/limits.ts';
import type { ModelCall, ModelOutcome, ModelRequest } from '../contract/model.ts';
import { aliases, defaultContextWindow } from './built-in.ts';
import type { Address, Endpoint } from './endpoint.ts';
import { type Habits, habitsOf } from './habits.ts';
import { isLoopback } from './http.ts';
import type { Login, ServerFacts } from './inquire.ts';
import { findListing, type Listing, loadPriceList, type Pricing } from './prices.ts';

/** All that is known of one model. */
interface Known {
  habits: Habits;
  facts: ServerFacts;
  /** The latest inquiry, and when it was made. */
  inquiry?: { at: number; done: Promise<void> };
  listing?: Listing;
  refusedFields: Set<string>;
}

/** Long enough for a request to be on its way before loading the list holds up the Host. */
const listDelayMs = 200;

/** Loaded by the first request, since an idle Host has no use for it. */
let sending: Promise<typeof import('./send.ts')> | undefined;

/** A provider that is reached over HTTP, and what the Host has learned of it. */
export class Server {
  /** By model. Under `''` is what the server said when no model was chosen. */
  readonly #known = new Map<string, Known>();
  #wasReached = false;

  constructor(readonly address: Address) {}

  /** The models that the server listed when it was last asked, or why it could not. */
  get offered(): Pick<ServerFacts, 'models' | 'failure'> {
    return this.#of('').facts;
  }

  /** Asks the server about a model, or with `''` which it has, unless a recent answer stands. It never rejects. */
  async inquire(model: string, login: () => Login): Promise<void> {
    const { address } = this;
    const known = this.#of(model);
    const isNear = known.habits.isSelfHosted || address.baseUrl.startsWith('http:');
    // No need to ask: the price list covers a hosted vendor, and a remote server could only tell its window.
    if (model && (address.isHosted || (!isNear && address.contextWindow))) return;
    const age = Date.now() - (known.inquiry?.at ?? 0);
    if (!known.inquiry || ((isNear || !model) && age > limits.serverFactsMs)) {
      const given = login();
      const done = import('./inquire.ts').then(async ({ inquire }) => {
        const facts = await inquire(address, model, given, isNear);
        this.#wasReached ||= facts.failure?.kind !== 'network';
        // While the server is down, its earlier answers are a better guess than none.
        known.facts = facts.failure ? { ...known.facts, failure: this.#marked(facts.failure) } : facts;
        known.habits = habitsOf(known.facts.vendor ?? address.vendor, model);
        known.listing = undefined;
        if (facts.failure || (!model && facts.models?.length !== 1)) known.inquiry = undefined;
      });
      known.inquiry = { at: Date.now(), done };
    }
    await known.inquiry?.done;
  }

  /** Loads the price list, which also has the windows. `soon` spares a first turn the wait for it. */
  async loadListing(model: string, when: 'now' | 'soon'): Promise<void> {
    if (this.#of(model).listing) return;
    if (this.#placesOf(model).length === 0) this.#of(model).listing = {};
    else if (when === 'now') await loadPriceList();
    else setTimeout(() => loadPriceList().catch(() => {}), listDelayMs).unref();
  }

  windowOf(model: string): number {
    return this.knownWindowOf(model) ?? this.address.usualWindow ?? defaultContextWindow;
  }

  /** Nothing where it would be a guess. `offered` is the figure in the server's list of models. */
  knownWindowOf(model: string, offered?: number): number | undefined {
    const { facts, habits } = this.#of(model);
    const { contextWindow: configured, usualWindow, name } = this.address;
    if (configured) return Math.min(configured, facts.largestWindow ?? configured);
    const listed = this.#listingOf(model)?.contextWindow;
    const { reservedTokens = 0 } = habits;
    return (
      facts.contextWindow ??
      offered ??
      (listed && (listed > reservedTokens * 2 ? listed - reservedTokens : listed)) ??
      (model === aliases[name]?.model ? usualWindow : undefined)
    );
  }

  /** Nothing where the list has no price, or where a subscription pays. */
  async pricingOf(model: string): Promise<Pricing | undefined> {
    if (this.address.isSubscription) return undefined;
    await this.loadListing(model, 'now');
    return this.#listingOf(model)?.pricing;
  }

  habitsOf(model: string): Habits {
    return this.#of(model).habits;
  }

  async send(request: ModelRequest, call: ModelCall): Promise<ModelOutcome> {
    sending ??= import('./send.ts');
    const known = this.#of(request.model);
    const { outcome, wasAnswered, refusedField } = await (await sending).send(
      this.#endpointOf(request.model),
      request,
      call,
    );
    this.#wasReached ||= wasAnswered;
    if ('parts' in outcome) return outcome;

    // A server that failed may have restarted with another model or window, so it will be asked again.
    for (const it of [known, this.#of('')]) it.inquiry = undefined;
    const failure = this.#marked(outcome.failure);
    if (!refusedField || known.refusedFields.has(refusedField)) return { ...outcome, failure };
    known.refusedFields.add(refusedField);
    const remedy = `From now on it is asked without "${refusedField}".`;
    return { ...outcome, failure: { ...failure, remedy } };
  }

  #marked<Failure extends ServerFacts['failure'] & object>(failure: Failure): Failure {
    const isAbsent = failure.kind === 'network' && !this.#wasReached;
    return isAbsent && isLoopback(new URL(this.address.baseUrl))
      ? { ...failure, neverReached: true }
      : failure;
  }

  #endpointOf(model: string): Endpoint {
    const { habits, facts, refusedFields } = this.#of(model);
    const { address } = this;
    return Object.assign({}, address, {
      habits,
      refusedFields,
      contextWindow: this.windowOf(model),
      images: address.images ?? facts.images ?? habits.images,
      ollama: address.protocol === 'openai-chat' ? facts.ollama : undefined,
    });
  }

  #listingOf(model: string): Listing | undefined {
    const known = this.#of(model);
    known.listing ??= findListing(model, this.#placesOf(model));
    return known.listing;
  }

  /** Where in the price list to look. An open model's price at one vendor says nothing of another server. */
  #placesOf(model: string): PriceOptions[] {
    const { listedAs, baseUrl } = this.address;
    const { isSelfHosted, maker } = this.#of(model).habits;
    if (isSelfHosted) return [];
    if (listedAs) return [{ providerId: listedAs }];
    return [
      ...(baseUrl.startsWith('https:') ? [{ providerApiUrl: baseUrl }] : []),
      ...(maker ? [{ providerId: maker }] : []),
    ];
  }

  #of(model: string): Known {
    const known = this.#known.get(model) ?? {
      habits: habitsOf(this.address.vendor, model),
      facts: {},
      refusedFields: new Set(),
    };
    this.#known.set(model, known);
    return known;
  }
}
