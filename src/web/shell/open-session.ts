import { useEffect, useSyncExternalStore } from 'react';
import { keepShown, type ProductClient } from '../../client/index.ts';
import type { Session } from '../../contract/session.ts';

const changes = new EventTarget();
let open: Session | undefined;

function subscribe(onChange: () => void): () => void {
  changes.addEventListener('change', onChange);
  return () => changes.removeEventListener('change', onChange);
}

function setOpen(session?: Session): void {
  open = session;
  changes.dispatchEvent(new Event('change'));
}

/** The Session on the screen, which a list may be too short to have. */
export function useOpenSession(): Session | undefined {
  return useSyncExternalStore(subscribe, () => open);
}

/** Tells the sidebar which Session is open, and the Host too for as long as the tab is in sight. */
export function useShowing(client: ProductClient, sessionId: string, session: Session | undefined): void {
  useEffect(() => {
    setOpen(session);
    return setOpen;
  }, [session]);

  useEffect(() => {
    let hide: (() => void) | undefined;
    function follow(): void {
      hide?.();
      hide = document.hidden ? undefined : keepShown(client, sessionId);
    }
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      hide?.();
    };
  }, [client, sessionId]);
}
