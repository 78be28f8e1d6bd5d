// `troupe/client` in a browser. Nothing that this file reaches may import a Node module.
export { type ErrorCode, TroupeError } from '../contract/errors.ts';
export type { ConnectionIdentity } from '../machines/connection.ts';
export type { Channel, Receiver, Transport } from '../transport/channel.ts';
export { HttpTransport } from '../transport/http/http-transport.ts';
export { type Pairing, RelayTransport } from '../transport/relay/relay-transport.ts';
export { WsTransport } from '../transport/ws-client.ts';
export type { AuthorizeExecution, ExecutionRequest } from './authorize.ts';
export { type ConnectOptions, connectClient } from './connect.ts';
export type { ConnectionSnapshot } from './connection.ts';
export type { ClientOptions } from './core.ts';
export type { CacheStore } from './daemon-client/attach-cache.ts';
export type { LocalState, ResyncAnchors, TreeNode } from './daemon-client/attachment.ts';
export { DaemonClient, type DaemonClientOptions } from './daemon-client/daemon-client.ts';
export { indexedDbCache } from './daemon-client/indexed-db-cache.ts';
export type { ContentBlock, MessageContent, SessionMeta } from './daemon-client/messages.ts';
export type { FeedStatus } from './feed.ts';
export type { ExitSnapshot } from './follow-exit.ts';
export { followInbox } from './inbox.ts';
export type {
  AuthorizationServices,
  CredentialResolver,
  HostToolDescriptor,
  HostToolHandler,
} from './leases.ts';
export type { ProjectMemory } from './memory.ts';
export type { Observation, ObserveOptions } from './observe.ts';
export type { ProductClient } from './product-client.ts';
export { describeReceipt } from './receipt.ts';
export type { RemoteActor } from './remote-actor.ts';
export type { InputSnapshot, InteractionSnapshot, RunSnapshot, SessionSnapshot } from './remote-actors.ts';
export type { ResyncMode } from './replica.ts';
export { keepShown } from './shown.ts';
export type { CallOptions } from './stubs.ts';
export type { ChangeSubscription, SubscribeOptions } from './subscription.ts';
