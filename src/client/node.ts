// `troupe/client` on Node: all that a browser has, and the profiles of this Device.
export type { SshProxyOptions } from '../transport/ssh/command.ts';
export { createSshProxyTransport } from '../transport/ssh/ssh-transport.ts';
export { fileCache } from './daemon-client/file-cache.ts';
export { readClientExits } from './exits.ts';
export * from './index.ts';
export { type ConnectOptions, connectClient, type EnsureOptions, ensureClient } from './local.ts';
