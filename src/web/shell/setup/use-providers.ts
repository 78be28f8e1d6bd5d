import { useCallback, useEffect, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import type { KnownProvider } from '../../../client/wording.ts';
import { useRead } from '../../ui/use-read.ts';

const changed = 'troupe:providers';

/** Has every list of providers in this page read again. */
export function providersChanged(): void {
  dispatchEvent(new Event(changed));
}

export function useProviders(client: ProductClient): { value?: KnownProvider[]; error?: Error } {
  const [asked, askAgain] = useState({});
  useEffect(() => {
    const read = (): void => askAgain({});
    // While this window was not in front, they may have been changed in another.
    for (const type of [changed, 'focus']) addEventListener(type, read);
    return () => {
      for (const type of [changed, 'focus']) removeEventListener(type, read);
    };
  }, []);
  return useRead(useCallback(() => asked && client.catalog.providers(), [client, asked]));
}
