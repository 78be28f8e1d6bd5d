// What the docs' code may use without saying where it came from.
import type * as sdk from 'troupe/client';

declare global {
  const client: sdk.ProductClient;
  const connectClient: typeof sdk.connectClient;
  const request: sdk.ExecutionRequest;
  const onView: Parameters<sdk.ProductClient['sessions']['observe']>[1];
  const onStatus: sdk.ObserveOptions['onStatus'], onEvent: sdk.ObserveOptions['onEvent'];
  const id: string, sessionId: string, projectId: string, runId: string, itemId: string;
  const requestId: string, expectedRunId: string, instanceId: string, instanceSecret: string;
  const url: string, token: string, link: string, folder: string, homeDir: string, offset: number;

  // The reader's own.
  const vault: { read(provider: string): Promise<string> };
  const user: { mayRun(kind: string): boolean };
  const orders: { find(input: unknown, options: { signal: AbortSignal }): Promise<string> };
  function test(name: string, body: () => void): void;
  function render(element: unknown): void;
  function refresh(): Promise<void>;
  function onError(error: unknown): void;
}
