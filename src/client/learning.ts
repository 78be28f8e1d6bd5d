import type { ClientCore } from './core.ts';
import type { Stubs } from './stubs.ts';
import { type ChangeSubscription, type SubscribeOptions, subscribeTo } from './subscription.ts';

export type LearningClient = Stubs['learning'] & {
  /** Calls `onChange` whenever a lesson may have changed. Read it then, with `list` or `get`. */
  subscribe(onChange: () => void, options?: SubscribeOptions): ChangeSubscription;
};

export function createLearning(core: ClientCore, { learning }: Stubs): LearningClient {
  return {
    ...learning,
    subscribe: (onChange, options) =>
      subscribeTo(
        (after, signal) => core.call('learning.awaitChange', { after }, signal),
        () => onChange(),
        options,
      ),
  };
}
