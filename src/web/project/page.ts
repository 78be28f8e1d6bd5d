import { createContext, use, useCallback, useEffect } from 'react';
import type { ProductClient } from '../../client/index.ts';
import { limits } from '../../contract/limits.ts';
import { useIsConnected } from '../shell/device-context.tsx';
import { useRead } from '../ui/use-read.ts';

/** What the sections of a Project's page share. It is a new object after each `refresh`. */
export interface Page {
  client: ProductClient;
  projectId: string;
  /** Has everything on the page read again. */
  refresh(): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  return use(PageContext) as Page;
}

/** Reads at each refresh. `read` must be the same function at every render. */
export function usePageRead<Value>(read: (page: Page) => Promise<Value>): { value?: Value; error?: Error } {
  const page = usePage();
  return useRead(useCallback(() => read(page), [read, page]));
}

/** For what changes unannounced, and is cheap to read. */
export function usePolling(): void {
  const { refresh } = usePage();
  const isConnected = useIsConnected();
  useEffect(() => {
    if (!isConnected) return undefined;
    const timer = setInterval(() => document.hidden || refresh(), limits.projectRefreshMs);
    return () => clearInterval(timer);
  }, [refresh, isConnected]);
}
