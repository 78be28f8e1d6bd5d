import { type KV, Kvm } from '@nats-io/kv';
import { connect, type NatsConnection, RequestError } from '@nats-io/transport-node';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Fabric } from './fabric.ts';

const bucket = 'troupe_bindings';
const prefix = 'troupe.';

type Server = Record<'host' | 'protocol' | 'user' | 'pass', string>;

/** For nodes that act as one: NATS carries the subjects, and JetStream keeps the bindings. */
export async function openNatsFabric(urls: string, onReach: (isInReach: boolean) => void): Promise<Fabric> {
  const nats = await reach(urls);
  const store = await openBucket(nats).catch(async (error) => {
    await nats.close();
    throw error;
  });
  void (async () => {
    for await (const { type } of nats.status()) {
      if (type === 'disconnect' || type === 'close' || type === 'reconnect') onReach(type === 'reconnect');
    }
  })();
  return {
    publish: (subject, message) => void (nats.isClosed() || nats.publish(prefix + subject, message)),
    deliver: (subject, message) =>
      nats.request(prefix + subject, message, { timeout: limits.connectMs }).then(
        () => true,
        (error) => (error instanceof RequestError && error.isNoResponders() ? false : Promise.reject(error)),
      ),
    subscribe(subject, listener) {
      const subscription = nats.subscribe(prefix + subject, {
        callback(error, message) {
          if (error) return;
          const { buffer, byteOffset, byteLength } = message.data;
          listener(Buffer.from(buffer, byteOffset, byteLength));
          message.respond();
        },
      });
      return () => subscription.unsubscribe();
    },
    readBindings: async (device) => (await store.get(device))?.json(),
    async writeBindings(device, bindings) {
      const put = (): Promise<number> => store.put(device, JSON.stringify(bindings));
      // A NATS that lost its files has no bucket either.
      await put().catch(() => openBucket(nats).then(put));
    },
    close: () => nats.close(),
  };
}

async function reach(given: string): Promise<NatsConnection> {
  const all = given.split(',').map((each) => serverOf(each.trim()));
  const servers = all.map(({ host }) => host);
  const [{ protocol, user, pass }] = all as [Server];
  return connect({
    servers,
    ...(pass ? { user, pass } : { token: user || undefined }),
    ...(protocol === 'tls:' && { tls: {} }),
    maxReconnectAttempts: -1,
    // Otherwise two refusals in a row, as while a password is changed, end the reconnecting for good.
    ignoreAuthErrorAbort: true,
    reconnectTimeWait: limits.uplinkBackoffFirstMs,
    pingInterval: limits.heartbeatMs,
    timeout: limits.connectMs,
  }).catch((error) => {
    throw new TroupeError(
      'host_unavailable',
      `NATS at ${servers.join(', ')} can't be used: ${messageOf(error)}.`,
    );
  });
}

function serverOf(given: string): Server {
  const url = URL.parse(given.includes('://') ? given : `nats://${given}`);
  // After a bare / ? or # in a secret, its start would pass for the address, and be dialled and printed.
  if (url?.host && !`${url.pathname.slice(1)}${url.search}${url.hash}`) {
    const { host, protocol, username, password } = url;
    try {
      return { host, protocol, user: decodeURIComponent(username), pass: decodeURIComponent(password) };
    } catch {
      // A bare %.
    }
  }
  throw new TroupeError(
    'invalid_params',
    '--nats takes nats://HOST:PORT, or several with commas between. Percent-encode any of % / ? # , in a password or token.',
  );
}

async function openBucket(nats: NatsConnection): Promise<KV> {
  try {
    // A direct read may come from a replica that lags, and would turn away a client that has just paired.
    return await new Kvm(nats).create(bucket, { allow_direct: false });
  } catch (error) {
    const message = `NATS can't keep the bindings: ${messageOf(error)}. It needs JetStream: nats-server -js.`;
    throw new TroupeError('store_failed', message);
  }
}
