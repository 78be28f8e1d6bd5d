import type { ClientCore } from './core.ts';
import type { Stubs } from './stubs.ts';

export type LearningClient = object;

export function createLearning(_core: ClientCore, _stubs: Stubs): LearningClient {
  return {};
}
