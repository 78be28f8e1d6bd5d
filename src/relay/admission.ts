import { randomBytes } from 'node:crypto';
import { Countdown } from '../contract/countdown.ts';
import { limits } from '../contract/limits.ts';
import { isSigned, type Sodium } from '../transport/relay/keys.ts';
import { type CloseReason, type Hello, hello, parsed } from '../transport/relay/protocol.ts';
import { isSameSecret } from '../transport/secret.ts';
import type { Fabric } from './fabric.ts';
import type { Party } from './party.ts';
import { routeClient, routeHost } from './routing.ts';

export interface Admission {
  sodium: Sodium;
  fabric: Fabric;
  /** With one, only Hosts that know it may use the relay. */
  token?: string;
  onError(error: unknown): void;
}

/** Has a newcomer prove its key, and routes it if it may be here. */
export function admit(party: Party, admission: Admission): void {
  const challenge = randomBytes(32).toString('base64url');
  const deadline = new Countdown(limits.connectMs, () => party.refuse()).unref();
  party.onText = async (text) => {
    deadline.stop();
    party.onText = () => party.refuse('malformed');
    try {
      const refusal = await route(party, parsed(hello, text), challenge, admission);
      if (refusal) party.refuse(refusal);
    } catch (error) {
      admission.onError(error);
      party.refuse();
    }
  };
  party.send({ challenge });
}

async function route(
  party: Party,
  said: Hello | undefined,
  challenge: string,
  { sodium, fabric, token, onError }: Admission,
): Promise<CloseReason | undefined> {
  if (!said) return 'malformed';
  const key = said.role === 'host' ? said.hostKey : said.clientId;
  if (!isSigned(sodium, ['relay', challenge], said.signature, key)) return 'unproven';
  const device = `${said.deviceId}.${said.hostKey}`;
  if (said.role === 'host') {
    if (token && !isSameSecret(said.token ?? '', token)) return 'noToken';
    return void routeHost(party, device, fabric, onError);
  }
  const bindings = await fabric.readBindings(device);
  // A relay that lost its file learns the bindings again from the Host, so this is no refusal for good.
  if (!bindings) return 'offline';
  const isInvited = bindings.tickets.includes(said.ticket ?? '');
  if (!isInvited && !bindings.clientIds.includes(said.clientId)) return 'unbound';
  return (await routeClient(party, device, fabric)) ? undefined : 'offline';
}
