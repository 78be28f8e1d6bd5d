import { once } from 'node:events';
import { chmod, lstat, rm } from 'node:fs/promises';
import { type AddressInfo, connect, type Server } from 'node:net';
import { hostname } from 'node:os';
import { messageOf, TroupeError } from '../contract/errors.ts';

export interface Bound {
  /** The URL that a client on this Device dials. */
  endpoint: string;
  /** The names under which others may reach it. */
  hostNames: string[];
}

/** A wildcard can't be dialled, but its loopback can. */
const loopbackOf: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };
/** macOS keeps this much of a socket's path, and drops the rest without a word. */
const socketPathBytes = 103;

/** Makes a server listen on `host:port`, or on a socket's absolute path. */
export async function bind(
  server: Server,
  address: string,
  setBy = '"listen" in config.json',
): Promise<Bound> {
  try {
    return await (address.startsWith('/') ? bindSocket(server, address) : bindPort(server, address));
  } catch (error) {
    throw new TroupeError(
      'invalid_params',
      `Can't listen on ${JSON.stringify(address)}: ${messageOf(error)}. Change ${setBy}.`,
      { address },
    );
  }
}

async function bindPort(server: Server, address: string): Promise<Bound> {
  const [, name, port] = /^(\[[^\]]+\]|[^:/]+):(\d+)$/.exec(address.trim()) ?? [];
  if (!name) throw new Error('it is neither host:port nor the absolute path of a socket');
  await once(server.listen(Number(port), name.replace(/^\[|\]$/g, '')), 'listening');
  const bound = server.address() as AddressInfo;
  const ip = loopbackOf[bound.address] ?? bound.address;
  const isLoopback = bound.address.startsWith('127.') || bound.address === '::1';
  return {
    endpoint: `ws://${bound.family === 'IPv6' ? `[${ip}]` : ip}:${bound.port}`,
    hostNames: (isLoopback ? [name] : [name, hostname()]).map((each) => each.toLowerCase()),
  };
}

async function bindSocket(server: Server, path: string): Promise<Bound> {
  const endpoint = `ws+unix://${path}`;
  if (new URL(endpoint).pathname !== path || path.includes(':') || path.length > socketPathBytes) {
    throw new Error(
      `a socket's path takes up to ${socketPathBytes} plain ASCII characters, and no space or ":"`,
    );
  }
  if (await isAbandonedSocket(path)) await rm(path);
  await once(server.listen(path), 'listening');
  await chmod(path, 0o600);
  return { endpoint, hostNames: [] };
}

/** A killed Host leaves its socket's file behind. */
async function isAbandonedSocket(path: string): Promise<boolean> {
  if (!(await lstat(path).catch(() => undefined))?.isSocket()) return false;
  const probe = connect(path);
  return once(probe, 'connect')
    .then(
      () => false,
      (error: NodeJS.ErrnoException) => error.code === 'ECONNREFUSED',
    )
    .finally(() => probe.destroy());
}
