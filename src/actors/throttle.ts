/** Runs `flush` at the first `request`, then at most once an interval. It keeps real time, not the Host's clock. */
export class Throttle {
  #timer: NodeJS.Timeout | undefined;
  #requested = false;

  constructor(
    private readonly intervalMs: number,
    private readonly flush: () => void,
  ) {}

  request(): void {
    this.#requested = this.#timer !== undefined;
    if (this.#requested) return;
    this.flush();
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (this.#requested) this.request();
    }, this.intervalMs);
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
