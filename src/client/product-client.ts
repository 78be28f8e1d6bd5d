import type { View } from '../contract/view.ts';
import type { ConnectionIdentity } from '../machines/connection.ts';
import type { Transport } from '../transport/channel.ts';
import type { ConnectionSnapshot } from './connection.ts';
import { ClientCore, type ClientOptions } from './core.ts';
import { createLearning, type LearningClient } from './learning.ts';
import { createMemory, type MemoryClient } from './memory.ts';
import { type Observation, type ObserveOptions, observe } from './observe.ts';
import type { RemoteActor } from './remote-actor.ts';
import { createRemoteActors, type RemoteActors } from './remote-actors.ts';
import { createStubs, type Stubs } from './stubs.ts';
import { createWorkflows, type WorkflowsClient } from './workflows.ts';

export interface ProductClient extends Omit<Stubs, 'workflows' | 'memory' | 'learning'> {
  sessions: Stubs['sessions'] & {
    /** Gives a whole view before it resolves, then whole replacements. */
    observe(sessionId: string, onView: (view: View) => void, options?: ObserveOptions): Promise<Observation>;
  };
  workflows: WorkflowsClient;
  memory: MemoryClient;
  learning: LearningClient;
  actors: RemoteActors;
  /** Closing it disconnects. */
  connection: RemoteActor<ConnectionSnapshot>;
  /** As of the latest handshake. It outlives a reconnection only with a `clientInfo.instanceId`. */
  readonly clientId: string;
  readonly connectionIdentity: ConnectionIdentity;
  /** Stops no work on the Host. */
  disconnect(): Promise<void>;
}

export async function openClient(transport: Transport, options: ClientOptions): Promise<ProductClient> {
  const core = new ClientCore(transport, options);
  await core.connection.connect();
  const stubs = createStubs(core.call);
  const identity = (): ConnectionIdentity =>
    core.connection.remote.getSnapshot().context.identity as ConnectionIdentity;
  return {
    ...stubs,
    sessions: { ...stubs.sessions, observe: (...args) => observe(core, ...args) },
    workflows: createWorkflows(core, stubs),
    memory: createMemory(stubs),
    learning: createLearning(core, stubs),
    actors: createRemoteActors(core),
    connection: core.connection.remote,
    get clientId() {
      return identity().clientId;
    },
    get connectionIdentity() {
      return identity();
    },
    disconnect: () => core.connection.disconnect(),
  };
}
