import { limits } from '../contract/limits.ts';

/** A Session's context, as far as it is in memory. */
export interface HeldContext {
  readonly length: number;
  /** Lets go of all that the store can give back. False if it can't just now. */
  shed(): boolean;
}

/**
 * The memory of all Sessions' contexts. One is in use while its request is made and answered, and never while tools
 * or people are waited for: so a Run that waits here waits only for providers. The others stay while there is room.
 */
export class ContextBudget {
  readonly #inUse = new Lengths();
  /** The longest unused is first. */
  readonly #resting = new Lengths();
  readonly #waiting = new Map<HeldContext, { length: number; admit(): void }>();

  /** Gives nothing if there is room at once, as there always is for a small one. */
  take(context: HeldContext, length: number): Promise<void> | undefined {
    const isNext = this.#waiting.size === 0 && this.#fits(length);
    if (isNext || length <= limits.smallContextLength || this.#inUse.has(context))
      return void this.#use(context, length);
    return new Promise((admit) => this.#waiting.set(context, { length, admit }));
  }

  /** Its request is made, so its true length takes the place of the most that it could be. */
  recount(context: HeldContext): void {
    if (this.#inUse.has(context)) this.#inUse.set(context, context.length);
    this.#settle();
  }

  /** A context is also read for what is no request. */
  noteLoaded(context: HeldContext): void {
    if (!this.#inUse.has(context)) this.#resting.set(context, context.length);
    this.#trim();
  }

  /** Also ends a wait for room. */
  giveBack(context: HeldContext): void {
    if (this.#inUse.delete(context)) this.#resting.set(context, context.length);
    else if (!this.#waiting.delete(context)) return;
    this.#settle();
  }

  forget(context: HeldContext): void {
    for (const each of [this.#inUse, this.#resting, this.#waiting]) each.delete(context);
    this.#settle();
  }

  /** One that is larger than half of all the room could otherwise wait for ever. */
  #fits(length: number): boolean {
    return this.#inUse.total + Math.min(length, limits.contextsLength / 2) <= limits.contextsLength;
  }

  #use(context: HeldContext, length: number): void {
    this.#resting.delete(context);
    this.#inUse.set(context, length);
    this.#trim();
  }

  #settle(): void {
    for (const [context, { length, admit }] of this.#waiting) {
      if (!this.#fits(length)) break;
      this.#waiting.delete(context);
      this.#use(context, length);
      admit();
    }
    this.#trim();
  }

  #trim(): void {
    for (const context of this.#resting.keys()) {
      if (this.#inUse.total + this.#resting.total <= limits.contextsLength) return;
      if (context.shed()) this.#resting.delete(context);
    }
  }
}

/** A map that knows the sum of its values. */
class Lengths extends Map<HeldContext, number> {
  total = 0;

  override set(context: HeldContext, length: number): this {
    this.total += length - (this.get(context) ?? 0);
    return super.set(context, length);
  }

  override delete(context: HeldContext): boolean {
    this.total -= this.get(context) ?? 0;
    return super.delete(context);
  }
}
