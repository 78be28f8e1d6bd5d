import { once } from 'node:events';
import type { Server } from 'node:net';
import { onTestFinished, vi } from 'vitest';

/** Puts a test's own server on the port of the Host that it has just killed, once the system has freed that. */
export async function takePort(server: Server, endpoint: string) {
  await vi.waitFor(
    () => once(server.listen(Number(new URL(endpoint).port), '127.0.0.1'), 'listening'),
    10_000,
  );
  onTestFinished(() => void server.close());
}
