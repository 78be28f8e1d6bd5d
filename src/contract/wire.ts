import type { CredentialRequest, HostToolInvocation } from './authorization.ts';
import type { SessionEvent } from './events.ts';
import type { ExitReceipt } from './exit.ts';

export const protocolVersion = 1;

/** What this build's Host can do, each with its version. A client may require any in the handshake. */
export const capabilities = {
  sessions: 1,
  interactions: 1,
  inspection: 1,
  history: 1,
  statistics: 1,
  leases: 1,
  exits: 1,
  config: 1,
  commands: 1,
  mcp: 1,
  agents: 1,
  workflows: 1,
  memory: 1,
  learning: 1,
  devices: 1,
} as const;

/** JSON-RPC notifications from the Host. A change's events are always sent before the reply to it. */
export interface Notifications {
  'session.events': { sessionId: string; events: SessionEvent[] };
  /** The subscription has ended. After `reloading`, subscribe again. */
  'session.closed': { sessionId: string; reason: 'deleted' | 'reloading' };
  /** Sent to the connections of the client that it belongs to. */
  'exit.changed': { receipt: ExitReceipt };
}

/** JSON-RPC requests from the Host, to the connection that holds a lease. */
export interface Callbacks {
  'credentials.resolve': {
    params: { leaseId: string; request: CredentialRequest };
    result: { secret: string };
  };
  'hostTools.invoke': {
    params: { leaseId: string; name: string; input: unknown; invocation: HostToolInvocation };
    result: { text: string; isError: boolean };
  };
}
