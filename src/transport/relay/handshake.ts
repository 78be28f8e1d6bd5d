// A signed key exchange, as in SSH: crypto_kx on fresh keys, which each end signs with its lasting one.
//   client → Host  offer: its fresh key
//   Host → client  answer: its fresh key, its stream's header, its signature
//   client → Host  its stream's header, and sealed: its lasting key, its signature, any pairing secret
//   Host → client  sealed: the verdict
import { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { notPaired } from './dial.ts';
import { type Identity, isSigned, type Sodium, type Statement } from './keys.ts';
import type { Pipe } from './pipe.ts';
import { key, parsed } from './protocol.ts';
import { opener, type Streams, sealer } from './streams.ts';

const invited = z.object({ secret: z.string().max(64), name: z.string().max(limits.nameLength) });
export type Invited = z.infer<typeof invited>;

const offer = z.object({ fresh: key });
const answer = z.object({ fresh: key, header: z.string(), signature: z.string() });
const sealedProof = z.object({ header: z.string(), sealed: z.string() });
const proof = z.object({ clientId: key, signature: z.string(), invited: invited.optional() });
const verdict = z.object({ accepted: z.boolean() });

export async function greetHost(
  sodium: Sodium,
  pipe: Pipe,
  me: Identity,
  hostKey: string,
  invited?: Invited,
): Promise<Streams> {
  const { from_base64: bytes, to_base64: text } = sodium;
  const mine = sodium.crypto_kx_keypair();
  send(pipe, { fresh: text(mine.publicKey) });

  const theirs = read(answer, await pipe.next());
  const facts = [text(mine.publicKey), theirs.fresh, hostKey];
  if (!isSigned(sodium, ['host', ...facts], theirs.signature, hostKey)) throw tampered();
  const keys = sodium.crypto_kx_client_session_keys(mine.publicKey, mine.privateKey, bytes(theirs.fresh));
  const { header, seal } = sealer(sodium, keys.sharedTx);
  const unseal = opener(sodium, keys.sharedRx, bytes(theirs.header));
  const signature = text(me.sign(['client', ...facts]));
  const sealed = seal(JSON.stringify({ clientId: me.publicKey, signature, invited }));
  send(pipe, { header: text(header), sealed: text(sealed) });

  if (!read(verdict, unseal(await pipe.next())).accepted) throw notPaired();
  return { seal, unseal };
}

/** `admits` has the last word on a client that has proved its key. */
export async function greetClient(
  sodium: Sodium,
  pipe: Pipe,
  me: Identity,
  admits: (clientId: string, invited?: Invited) => Promise<boolean>,
): Promise<Streams> {
  const { from_base64: bytes, to_base64: text } = sodium;
  const theirs = read(offer, await pipe.next());
  const mine = sodium.crypto_kx_keypair();
  const facts = [theirs.fresh, text(mine.publicKey), me.publicKey];
  const keys = sodium.crypto_kx_server_session_keys(mine.publicKey, mine.privateKey, bytes(theirs.fresh));
  const { header, seal } = sealer(sodium, keys.sharedTx);
  const signature = text(me.sign(['host', ...facts]));
  send(pipe, { fresh: text(mine.publicKey), header: text(header), signature });

  const reply = read(sealedProof, await pipe.next());
  const unseal = opener(sodium, keys.sharedRx, bytes(reply.header));
  const client = read(proof, unseal(bytes(reply.sealed)));
  const statement: Statement = ['client', ...facts];
  if (!isSigned(sodium, statement, client.signature, client.clientId)) throw tampered();
  const accepted = await admits(client.clientId, client.invited);
  pipe.send(seal(JSON.stringify({ accepted })));
  if (!accepted) throw notPaired();
  return { seal, unseal };
}

function send(pipe: Pipe, message: object): void {
  pipe.send(new TextEncoder().encode(JSON.stringify(message)));
}

function read<Shape extends z.ZodType>(shape: Shape, message: Uint8Array | undefined): z.output<Shape> {
  const value = parsed(shape, new TextDecoder().decode(message));
  if (value === undefined) throw tampered();
  return value;
}

export function tampered(): TroupeError {
  return new TroupeError(
    'host_unavailable',
    'What came through the relay is not what the other end sent, so the connection was closed.',
  );
}
