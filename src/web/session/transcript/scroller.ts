/** Within this of an edge counts as at it. */
const nearBottomPx = 24;
const nearTopPx = 600;

interface Listeners {
  onFollowing(isFollowing: boolean): void;
  onNearTop(): void;
}

/** Keeps a list at its end while the reader is there, and otherwise keeps what they read in its place. */
export class Scroller {
  #isFollowing = true;
  #lastTop = 0;
  #anchor: { row: HTMLElement; top: number } | undefined;
  readonly #resizes = new ResizeObserver(() => this.#resized());
  readonly #closed = new AbortController();

  constructor(
    private readonly box: HTMLElement,
    private readonly list: HTMLElement,
    private readonly listeners: Listeners,
  ) {
    this.#resizes.observe(box);
    this.#resizes.observe(list);
    const { signal } = this.#closed;
    box.addEventListener('scroll', () => this.#scrolled(), { passive: true, signal });
  }

  follow(): void {
    this.#setFollowing(true);
    this.#settle();
  }

  show(row: HTMLElement): void {
    this.#setFollowing(false);
    this.box.scrollTop = row.offsetTop - this.box.clientHeight / 4;
    this.#lastTop = this.box.scrollTop;
    this.#anchor = { row, top: row.offsetTop };
    row.focus({ preventScroll: true });
  }

  close(): void {
    this.#resizes.disconnect();
    this.#closed.abort();
  }

  get #isAtEnd(): boolean {
    const { scrollTop, scrollHeight, clientHeight } = this.box;
    return scrollHeight - scrollTop - clientHeight < nearBottomPx;
  }

  /** Folding can bring the end into sight with no scrolling. */
  #resized(): void {
    this.#settle();
    if (!this.#isFollowing && this.#isAtEnd) this.#setFollowing(true);
  }

  #scrolled(): void {
    const { scrollTop } = this.box;
    if (this.#isAtEnd) this.#setFollowing(true);
    // Only going up leaves the end: the list also grows away from a reader who has not moved.
    else if (scrollTop < this.#lastTop) this.#setFollowing(false);
    if (this.#isFollowing) this.#lastTop = scrollTop;
    else this.#settle();
  }

  #settle(): void {
    const { box, list } = this;
    const anchor = this.#anchor;
    if (this.#isFollowing) box.scrollTop = box.scrollHeight;
    else if (anchor?.row.isConnected && anchor.row.offsetTop !== anchor.top)
      box.scrollTop += anchor.row.offsetTop - anchor.top;
    const top = box.scrollTop;
    this.#lastTop = top;
    const rows = this.#isFollowing ? [] : [...list.querySelectorAll<HTMLElement>(':scope > article')];
    const row = rows.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > top);
    this.#anchor = row && { row, top: row.offsetTop };
    if (top < nearTopPx) this.listeners.onNearTop();
  }

  #setFollowing(isFollowing: boolean): void {
    this.#isFollowing = isFollowing;
    this.listeners.onFollowing(isFollowing);
  }
}
