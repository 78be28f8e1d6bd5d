import type { openHost } from '../support/host.ts';

/** Calls each method of a feature once. `ask` adds the `sessionId`, and checks the result against its schema. */
export type Tour = (world: {
  host: Awaited<ReturnType<typeof openHost>>;
  ask(name: string, params?: object): Promise<ReturnType<typeof JSON.parse>>;
  askAll(names: string, params?: object): Promise<void>;
}) => Promise<void>;
