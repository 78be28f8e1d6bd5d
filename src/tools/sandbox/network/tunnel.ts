import { connect, type LookupFunction, type Socket } from 'node:net';
import { limits } from '../../../contract/limits.ts';

/**
 * Answers a CONNECT, and joins its client to the server. A download is read into one large buffer: `pipe` makes a
 * new one for each 64 KiB, which costs the Host's thread more than twice the time.
 */
export function tunnel(
  client: Socket,
  to: { host: string; port: number; lookup?: LookupFunction },
): Promise<void> {
  const onread = {
    buffer: Buffer.allocUnsafeSlow(limits.tunnelReadBytes),
    callback(length: number, buffer: Uint8Array): boolean {
      let isWaiting = false;
      client.write(buffer.subarray(0, length), () => isWaiting && server.resume());
      // The next read would overwrite what the kernel has not taken yet.
      isWaiting = client.writableLength > 0;
      return !isWaiting;
    },
  };
  const server = connect({ ...to, onread, allowHalfOpen: true, noDelay: true });
  // What the client sent last must still arrive.
  client.on('close', () => (server.connecting ? server.destroy() : server.destroySoon()));
  return new Promise((resolve, reject) => {
    server.on('error', reject).on('connect', () => {
      server.on('error', () => client.destroy()).on('end', () => client.end());
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      client.pipe(server);
      resolve();
    });
  });
}
