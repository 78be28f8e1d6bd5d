import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../src/transport/ws-server.ts';

test('a throw in a route is reported, and the caller is told nothing of it', async () => {
  const [fault, reported] = [new Error('A private detail'), [] as unknown[]];
  const server = await listen({
    address: '127.0.0.1:0',
    token: 't',
    allowedOrigins: () => [],
    accept() {
      throw fault;
    },
    onInternalError: (error) => reported.push(error),
  });
  onTestFinished(() => server.close());
  const post = (method: string) =>
    fetch(new URL(`/v1/${method}`, server.endpoint.replace('ws', 'http')), {
      method: 'POST',
      headers: { authorization: 'Bearer t' },
    });
  expect((await post('no.such')).status).toBe(501);
  const reply = await post('host.status');
  expect(reply.status).toBe(500);
  expect(await reply.text()).not.toContain('private');
  expect(reported).toEqual([fault]);
});
