import { createStore, del, get, set } from 'idb-keyval';
import type { CacheStore } from './attach-cache.ts';

/** An attach cache in the browser's IndexedDB. */
export function indexedDbCache(database = 'troupe'): CacheStore {
  const store = createStore(database, 'attach-cache');
  return {
    get: (key) => get(key, store),
    set: (key, text) => set(key, text, store),
    delete: (key) => del(key, store),
  };
}
