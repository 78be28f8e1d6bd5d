import { useSyncExternalStore } from 'react';

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

/** What this browser keeps, the same in every tab. Empty until it is set. */
export function preferenceOf(name: string): string {
  return localStorage.getItem(`troupe.${name}`) ?? '';
}

export function setPreference(name: string, value: string): void {
  if (value === preferenceOf(name)) return;
  const key = `troupe.${name}`;
  if (value) localStorage.setItem(key, value);
  else localStorage.removeItem(key);
  // A browser tells only the other tabs.
  dispatchEvent(new StorageEvent('storage', { key }));
}

export function usePreference(name: string): [string, (value: string) => void] {
  return [useSyncExternalStore(subscribe, () => preferenceOf(name)), (value) => setPreference(name, value)];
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
