import { expect } from 'vitest';
import { eventually, identity } from '../proof/endings.ts';

export const requestId = 'exit';
export const me = identity('me');

export async function leave(client, params = {}) {
  await client.lifecycle.requestExit({ requestId, ...params });
  return verdict(client, params.requestId);
}

export const verdict = (client, id = requestId) =>
  eventually(async () => {
    const receipt = await client.lifecycle.readExit(id);
    expect(receipt.cleanup.state).not.toBe('pending');
    return receipt;
  });
