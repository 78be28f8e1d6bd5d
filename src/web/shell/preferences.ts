import { useSyncExternalStore } from 'react';

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

/** A choice that this browser keeps, the same in every tab. Empty until it is made. */
export function usePreference(name: string): [string, (value: string) => void] {
  const key = `troupe.${name}`;
  const choose = (value: string): void => {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
    // A browser tells only the other tabs.
    dispatchEvent(new StorageEvent('storage', { key }));
  };
  return [useSyncExternalStore(subscribe, () => localStorage.getItem(key) ?? ''), choose];
}

/** Below this the sidebar is a drawer. `shell.css` has the same width. */
const narrow = matchMedia('(max-width: 800px)');

function subscribeToWidth(onChange: () => void): () => void {
  narrow.addEventListener('change', onChange);
  return () => narrow.removeEventListener('change', onChange);
}

export function useIsNarrow(): boolean {
  return useSyncExternalStore(subscribeToWidth, () => narrow.matches);
}
