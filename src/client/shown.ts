import type { ProductClient } from './product-client.ts';

/** A connection says it once for each Session, however many parts of a face show that. */
const showings = new WeakMap<ProductClient, Set<{ sessionId: string }>>();

/**
 * Tells the Host that a person has this Session in sight, also after each reconnection, until the result is called.
 * A Run that ends meanwhile does not come into the inbox.
 */
export function keepShown(client: ProductClient, sessionId: string): () => void {
  const showing = { sessionId };
  const all = showings.get(client) ?? new Set();
  showings.set(client, all.add(showing));
  let isConnected = false;
  function tell(isShown: boolean): void {
    // At worst the Session stays in the inbox. A lost connection shows nothing, and needs no word.
    if (isConnected) client.sessions.setShown(sessionId, isShown).catch(() => {});
  }
  function check(): void {
    const was = isConnected;
    isConnected = client.connection.getSnapshot().matches('connected');
    if (!was) tell(true);
  }
  const connection = client.connection.subscribe(check);
  check();
  return () => {
    connection.unsubscribe();
    if (all.delete(showing) && ![...all].some((it) => it.sessionId === sessionId)) tell(false);
  };
}
