import type { ClientCore } from './core.ts';
import type { Stubs } from './stubs.ts';

export type MemoryClient = object;

export function createMemory(_core: ClientCore, _stubs: Stubs): MemoryClient {
  return {};
}
