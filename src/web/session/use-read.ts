import { useEffect, useState } from 'react';
import { messageOf } from '../../contract/errors.ts';

export interface Reading<Value> {
  value?: Value;
  error?: string;
}

/** Reads again whenever `key` changes. The last value stays meanwhile, and a late answer is dropped. */
export function useRead<Value>(read: () => Promise<Value>, key: string): Reading<Value> {
  const [reading, setReading] = useState<Reading<Value>>({});
  useEffect(() => {
    let isWanted = true;
    read().then(
      (value) => isWanted && setReading({ value }),
      (error) => isWanted && setReading({ error: messageOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [key]);
  return reading;
}
