// What a relay and those who dial it say to each other. Text messages are for the relay; it never reads the binary ones.
import { z } from 'zod';
import { limits } from '../../contract/limits.ts';

export const relayProtocol = 'troupe.relay.1';

/** 32 bytes. */
export const key = z.string().regex(/^[\w-]{43}$/);
const deviceId = z.string().regex(/^[\w-]{1,64}$/);

/** A Device's address holds its key, so nobody else can take it. */
export const address = z.object({ deviceId, hostKey: key });

/** The answer to a relay's `{challenge}`, signed by `hostKey` or by `clientId`, which is the client's public key. */
export const hello = z.discriminatedUnion('role', [
  address.extend({ role: z.literal('host'), signature: z.string(), token: z.string().optional() }),
  address.extend({ role: z.literal('client'), signature: z.string(), clientId: key, ticket: key.optional() }),
]);
export type Hello = z.infer<typeof hello>;

/** Whom a relay lets through to a Device. Its Host sends the whole of it at each change, and is answered `{stored}`. */
export const bindings = z.object({
  clientIds: z.array(key).max(limits.pairedClients),
  tickets: z.array(key).max(limits.openInvitations),
});
export type Bindings = z.infer<typeof bindings>;

/** A relay says why it hangs up with a number alone, since its words could not be trusted. */
export const closeCodes = {
  malformed: 4000,
  unproven: 4001,
  unbound: 4002,
  offline: 4003,
  noToken: 4004,
} as const;
export type CloseReason = keyof typeof closeCodes;

/** A Host's one connection carries those of all its clients. Each message is a kind, a channel and a body. */
export const packetKinds = { open: 0, data: 1, close: 2 } as const;
export const channelBytes = 16;
export const packetHeadBytes = 1 + channelBytes;

export function packet(kind: number, channel: string, body: Uint8Array = new Uint8Array()): Buffer {
  return Buffer.concat([Uint8Array.of(kind), Buffer.from(channel, 'hex'), body]);
}

export function unpack(bytes: Buffer): { kind: number | undefined; channel: string; body: Buffer } {
  return {
    kind: bytes[0],
    channel: bytes.toString('hex', 1, packetHeadBytes),
    body: bytes.subarray(packetHeadBytes),
  };
}

/** The value in a JSON text, where it is of that shape. */
export function parsed<Shape extends z.ZodType>(shape: Shape, text: unknown): z.output<Shape> | undefined {
  try {
    return shape.parse(JSON.parse(String(text)));
  } catch {
    return undefined;
  }
}
