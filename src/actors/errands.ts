/** Work of a client's that no Run waits for and that is no process of its own, such as a call to an extension module. */
export interface Errand {
  /** The managed process that it is in, if any. */
  processId?(): string | undefined;
  /** Cuts it off, and says whether it is verified gone. */
  end(): Promise<boolean>;
}

/** Every client's errands, for its Exit to find. */
export class Errands {
  readonly #owners = new Map<Errand, string>();

  /** Gives what to call once it is over. */
  hold(owner: string, errand: Errand): () => void {
    this.#owners.set(errand, owner);
    return () => void this.#owners.delete(errand);
  }

  /** For work in the Host's own process, which is gone once it has settled. */
  run<Value>(owner: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const left = new AbortController();
    const working = work(left.signal);
    const end = async (): Promise<boolean> => {
      left.abort();
      await working.catch(() => {});
      return true;
    };
    return working.finally(this.hold(owner, { end }));
  }

  of(owner: string): Errand[] {
    return [...this.#owners].flatMap(([errand, its]) => (its === owner ? errand : []));
  }
}
