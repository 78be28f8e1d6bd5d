/** What was made for one request, for the next to use again. What that one does not use is dropped. */
export class Reuse<Key, Value> {
  #last = new Map<Key, Value>();
  #next = new Map<Key, Value>();

  find(key: Key): Value | undefined {
    return this.#last.get(key) ?? this.#next.get(key);
  }

  keep(key: Key, value: Value): Value {
    this.#next.set(key, value);
    return value;
  }

  /** Call it once the request is made. */
  end(): void {
    this.#last = this.#next;
    this.#next = new Map();
  }
}

/** Whether `list` begins with those very objects. */
export function startsWith(list: readonly unknown[], start: readonly unknown[]): boolean {
  if (start.length > list.length) return false;
  for (let at = 0; at < start.length; at++) if (list[at] !== start[at]) return false;
  return true;
}

export function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && startsWith(a, b);
}
