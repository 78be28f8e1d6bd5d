import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { TroupeError } from '../../src/contract/errors.ts';
import { limits } from '../../src/contract/limits.ts';
import { envelopeOf, excessOf } from '../../src/transport/frame-limits.ts';
import { inProcessTransport } from '../../src/transport/in-process.ts';
import { Peer } from '../../src/transport/peer.ts';
import { WsTransport } from '../../src/transport/ws-client.ts';
import { listen } from '../../src/transport/ws-server.ts';

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

const transports = {
  'in process': async (accept) => inProcessTransport(accept),
  async WebSocket(accept) {
    const server = await listen({ address: '127.0.0.1:0', token: 't', allowedOrigins: () => [], accept });
    onTestFinished(() => server.close());
    return new WsTransport({ url: server.endpoint, token: 't' });
  },
};

describe.each(Object.entries(transports))('%s', (_name, transportTo) => {
  async function pair() {
    const seen = { calls: [], signals: [], faults: [], frames: [], notes: [], closes: 0 };
    let server: Peer;
    const served = {
      echo: (params) => params,
      refuse: () => Promise.reject(new TroupeError('conflict', 'No.', { runId: 'r' })),
      crash: () => Promise.reject(new Error('a secret')),
      huge: () => 'x'.repeat(limits.frameBytes),
      hang: (_params, signal) =>
        new Promise((_done, fail) => signal.addEventListener('abort', () => fail(signal.reason))),
    };
    const transport = await transportTo((channel) => {
      server = new Peer(channel, {
        async onRequest(method, params, signal) {
          seen.calls.push(params);
          seen.signals.push(signal);
          return served[method](params, signal);
        },
        onClose: () => seen.closes++,
        onInternalError: (error) => seen.faults.push(error),
      });
      return server;
    });
    const channel = await transport.open({
      onFrame(frame) {
        seen.frames.push(frame);
        client.onFrame(frame);
      },
      onClose: () => client.onClose(),
    });
    const client = new Peer(channel, {
      onRequest: async (method) => `${method} called back`,
      onNotification: (method) => seen.notes.push(method),
      onClose: () => {},
    });
    async function raw(frame: string) {
      seen.frames.length = 0;
      client.send(frame);
      await vi.waitFor(() => expect(seen.frames).toHaveLength(1), { timeout: 20_000, interval: 5 });
      return JSON.parse(seen.frames[0]);
    }
    return { client, server: server!, seen, raw };
  }

  test('calls are served in order, in both directions', async () => {
    const { client, server, seen } = await pair();
    const numbers = Array.from({ length: 100 }, (_, index) => index);
    server.notify('first', {});
    expect(await Promise.all(numbers.map((number) => client.call('echo', number)))).toEqual(numbers);
    expect(seen).toMatchObject({ calls: numbers, notes: ['first'] });
    expect(await server.call('ping', {})).toBe('ping called back');
  });

  test('a TroupeError crosses whole, and any other throw stays behind', async () => {
    const { client, seen } = await pair();
    const refusal = await client.call('refuse', {}).catch((error) => error);
    expect(refusal).toBeInstanceOf(TroupeError);
    expect(refusal).toMatchObject({ code: 'conflict', message: 'No.', details: { runId: 'r' } });
    await expect(client.call('crash', {})).rejects.toMatchObject({ code: 'internal' });
    expect(seen.frames.join()).not.toContain('secret');
    expect(seen.faults).toEqual([new Error('a secret')]);
  });

  test("giving up on a call aborts its handler's signal, which is no fault", async () => {
    const { client, seen } = await pair();
    const controller = new AbortController();
    const call = client.call('hang', {}, controller.signal);
    controller.abort(new Error('enough'));
    await expect(call).rejects.toThrow('enough');
    await client.call('echo', {});
    expect(seen.signals.map((signal) => signal.aborted)).toEqual([true, false]);
    expect(seen.faults).toEqual([]);
  });

  test('a close makes sent calls unknown, and later ones unsent', async () => {
    const { client, server, seen } = await pair();
    const call = client.call('hang', {});
    await client.call('echo', {});
    server.close();
    await expect(call).rejects.toMatchObject({ code: 'outcome_unknown' });
    await expect(client.call('echo', {})).rejects.toMatchObject({ code: 'host_unavailable' });
    expect([seen.signals[0].aborted, seen.closes]).toEqual([true, 1]);
  });

  test.each([
    ['text', 'hello', null, -32700],
    ['a cut frame', '{"jsonrpc":"2.0","id":"a","method":"echo","params":{"x', 'a', -32700],
    ['null', 'null', null, -32600],
    ['a batch', '[{"jsonrpc":"2.0","id":"a","method":"echo"}]', null, -32600],
    ['no version', '{"id":"a","method":"echo"}', 'a', -32600],
    ['a method that is no name', '{"jsonrpc":"2.0","id":"a","method":7}', 'a', -32600],
    ['an id that is an object', '{"jsonrpc":"2.0","id":{},"method":"echo"}', null, -32600],
  ])('%s is refused, and the connection lives on', async (_what, frame, id, code) => {
    const { client, raw } = await pair();
    expect(await raw(frame)).toMatchObject({ id, error: { code, data: { code: 'invalid_params' } } });
    expect(await client.call('echo', 1)).toBe(1);
  });

  test.each([
    ['jsonDepth', () => nested(100_000)],
    ['frameBytes', () => `"${'é'.repeat(limits.frameBytes / 2)}"`],
  ])('a frame past %s is refused by name, under its id', async (limit, params) => {
    const { client, raw, seen } = await pair();
    const reply = await raw(`{"jsonrpc":"2.0","method":"echo","params":${params()},"id":"last"}`);
    expect(reply).toMatchObject({ id: 'last', error: { data: { code: 'too_large', details: { limit } } } });

    seen.frames.length = 0;
    const unsent = client.call('echo', JSON.parse(params()));
    await expect(unsent).rejects.toMatchObject({ code: 'too_large', details: { limit } });
    await client.call('echo', 1);
    expect([seen.calls, seen.frames.length]).toEqual([[1], 1]);
  });

  test('a reply past the limit is an error, not a closed connection', async () => {
    const { client } = await pair();
    await expect(client.call('huge', {})).rejects.toMatchObject({ code: 'too_large' });
  });

  test('calls past the limit are refused until some end', async () => {
    const { client } = await pair();
    const controllers = Array.from({ length: limits.callsInFlight }, () => new AbortController());
    for (const { signal } of controllers) client.call('hang', {}, signal).catch(() => {});
    await expect(client.call('echo', 1)).rejects.toMatchObject({ details: { limit: 'callsInFlight' } });
    controllers[0].abort();
    await vi.waitFor(async () => expect(await client.call('echo', 1)).toBe(1));
  });
});

test('depth and id are read rightly from any frame, whatever its strings hold', () => {
  const depthOf = (value) =>
    value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const text = fc.string({ unit: fc.constantFrom('"', '\\', '[', '}', '"id":3,', 'a') });
  fc.assert(
    fc.property(
      fc.jsonValue(),
      text,
      fc.nat(),
      fc.integer({ min: 55, max: 66 }),
      (value, note, id, wraps) => {
        const params = Array.from({ length: wraps }).reduce((inner) => [note, inner], { id: 9, value });
        const message = { method: note, params, id };
        const frame = JSON.stringify(message);
        expect(excessOf(frame) !== undefined).toBe(depthOf(message) > limits.jsonDepth);
        expect(envelopeOf(frame)).toEqual({ id, isReply: false });
      },
    ),
    { seed: 7 },
  );
});
