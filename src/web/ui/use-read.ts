import { useEffect, useRef, useState } from 'react';
import { patiently } from '../../client/away.ts';

interface Reading<Value> {
  value?: Value;
  error?: Error;
}

/**
 * Reads again whenever `read` is another function, so give it a `useCallback`.
 * The last value stays meanwhile, and while the Host is away.
 */
export function useRead<Value>(read: () => Promise<Value>): Reading<Value> {
  const [reading, setReading] = useState<Reading<Value>>({});
  const turns = useRef({ asked: 0, shown: 0 }).current;
  useEffect(() => {
    const turn = ++turns.asked;
    // An answer that is no longer the latest still counts, or a slow link under steady change would show none.
    const show = (change: (last: Reading<Value>) => Reading<Value>): void => {
      if (turn < turns.shown) return;
      turns.shown = turn;
      setReading(change);
    };
    // One that was overtaken while the Host was away is not sent.
    patiently(async () => (turn === turns.asked ? { value: await read() } : undefined)).then(
      (answer) => answer && show(() => answer),
      (error) => show(({ value }) => ({ value, error })),
    );
  }, [read, turns]);
  return reading;
}
