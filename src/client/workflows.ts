import type { ClientCore } from './core.ts';
import type { Stubs } from './stubs.ts';

export type WorkflowsClient = object;

export function createWorkflows(_core: ClientCore, _stubs: Stubs): WorkflowsClient {
  return {};
}
