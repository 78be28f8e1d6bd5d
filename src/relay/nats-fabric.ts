import { type KV, Kvm } from '@nats-io/kv';
import { connect, type NatsConnection, RequestError } from '@nats-io/transport-node';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Fabric } from './fabric.ts';

const bucket = 'troupe_bindings';
const prefix = 'troupe.';

/** For nodes that act as one: NATS carries the subjects, and JetStream keeps the bindings. */
export async function openNatsFabric(urls: string, onReach: (isInReach: boolean) => void): Promise<Fabric> {
  const nats = await reach(urls);
  const store = await openBucket(nats);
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
    writeBindings: async (device, bindings) => void (await store.put(device, JSON.stringify(bindings))),
    close: () => nats.close(),
  };
}

async function reach(given: string): Promise<NatsConnection> {
  const urls = given
    .split(',')
    .map((each) => URL.parse(each.includes('://') ? each.trim() : `nats://${each.trim()}`));
  const servers = urls.map((url) => url?.host ?? '');
  if (!urls[0] || servers.includes('')) {
    throw new TroupeError('invalid_params', '--nats takes nats://HOST:PORT, or several with commas between.');
  }
  const { protocol, username, password } = urls[0];
  const [user, pass] = [username, password].map(decodeURIComponent);
  return connect({
    servers,
    ...(pass ? { user, pass } : { token: user || undefined }),
    ...(protocol === 'tls:' && { tls: {} }),
    maxReconnectAttempts: -1,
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

async function openBucket(nats: NatsConnection): Promise<KV> {
  try {
    // A direct read may come from a replica that lags, and would turn away a client that has just paired.
    return await new Kvm(nats).create(bucket, { allow_direct: false });
  } catch (error) {
    await nats.close();
    const message = `NATS can't keep the bindings: ${messageOf(error)}. It needs JetStream: nats-server -js.`;
    throw new TroupeError('store_failed', message);
  }
}
