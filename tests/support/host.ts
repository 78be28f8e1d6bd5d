import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import type { ProductClient } from '../../src/client/index.ts';
import type { Params, View } from '../../src/contract/index.ts';
import { createTestHost, type TestHostOptions } from '../../src/testing/index.ts';

/** A promise that the test settles. */
export function gate() {
  let open!: () => void;
  const promise = new Promise<void>((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}

/** Observes a Session. `until` resolves with the first truthy answer that a view gives, this one or a later one. */
export async function watch(client: ProductClient, sessionId: string) {
  const waiting = new Set<() => void>();
  let view!: View;
  const { close } = await client.sessions.observe(sessionId, (next) => {
    view = next;
    for (const look of waiting) look();
  });
  const until = <Found>(find: (view: View) => Found) =>
    new Promise<Exclude<NonNullable<Found>, false>>((resolve) => {
      const look = () => {
        const found = find(view);
        if (!found) return;
        waiting.delete(look);
        resolve(found as never);
      };
      waiting.add(look);
      look();
    });
  return { view: () => view, until, close };
}

/** A test Host that closes with its test, and short ways to use its first Session. */
export async function openHost(options: TestHostOptions = {}) {
  const host = await createTestHost(options);
  onTestFinished(() => host.close());
  const { client, sessionId } = host;
  const { view, until } = await watch(client, sessionId);
  const submit = (text: string, more: Partial<Params<'inputs.submit'>> = {}, from = client) =>
    from.inputs.submit({ sessionId, inputId: randomUUID(), text, ...more });
  return {
    ...host,
    view,
    until,
    submit,
    /** Submits to an idle Session, and waits for the end of the Run. */
    say: async (...args: Parameters<typeof submit>) => client.runs.await((await submit(...args)).runId!),
    pending: () => until(({ interactions }) => interactions[0]),
  };
}

export const allowOnce = { kind: 'permission', decision: { type: 'allow_once' } } as const;
export const reject = { kind: 'permission', decision: { type: 'reject' } } as const;
