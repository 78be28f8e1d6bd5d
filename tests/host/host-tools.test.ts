import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { gate } from '../support/host.ts';
import { call, calling, refusal } from '../support/requests.ts';
import { leaseHost, lookup } from './leases-world.ts';

describe('Host Tools', () => {
  test('are offered and run only in bound Runs, with arguments that fit their schema', async () => {
    const h = await leaseHost();
    const calls = [];
    await h.app.offer((input, { signal: _, ...invocation }) => ({ count: calls.push([input, invocation]) }));
    h.main.script(calling(call('lookup', { id: 7 }), call('lookup', { id: 'seven' })));
    const { runId } = await h.app.say('go');
    expect(h.results()).toEqual(['{"count":1}', expect.stringContaining('input/id must be integer')]);
    h.main.script(calling(call('lookup', { id: 8 })));
    await h.say('unbound');
    expect(h.results().at(-1)).toContain('no tool named "lookup"');
    expect(calls).toEqual([
      [{ id: 7 }, { sessionId: h.sessionId, runId, invocationId: h.view().items[1].id }],
    ]);

    const own = { sessionId: h.sessionId, inputId: 'a', ...call('lookup', { id: 9 }) };
    await expect(h.client.runs.startTool(own)).rejects.toMatchObject(refusal('invalid_params'));
    expect((await h.client.runs.await((await h.app.client.runs.startTool(own)).runId)).result.text).toBe(
      '{"count":2}',
    );
    const offered = h.main.requests.map(({ tools }) => tools.some((tool) => tool.function.name === 'lookup'));
    expect(offered).toEqual([true, true, false, false]);
    expect(h.app.kinds).toEqual(['input', 'tool']);
  });

  test('a bad descriptor is refused at registration, by name', async () => {
    const { app } = await leaseHost();
    for (const [change, words] of [
      [{ name: 'bash' }, /"bash".*another tool has that name/],
      [{ name: 'look up' }, /letters, digits/],
      [{ inputSchema: { type: 'string' } }, /"lookup".*"type": "object"/],
      [
        { inputSchema: { type: 'object', properties: { id: { type: 'whole' } } } },
        /"lookup".*no valid JSON Schema/,
      ],
      [
        { inputSchema: { type: 'object', properties: { id: { $ref: '#/nowhere' } } } },
        /no valid JSON Schema/,
      ],
    ]) {
      await expect(app.offer(() => '', { ...lookup, ...change })).rejects.toMatchObject(
        refusal('invalid_params', words),
      );
    }
    await expect(app.services.hostTools.register([lookup, lookup], { lookup() {} })).rejects.toThrow(
      'has that name',
    );
  });

  test.each([
    ['http://json-schema.org/draft-07/schema#', { items: [{ type: 'integer' }], additionalItems: false }, {}],
    [
      'https://json-schema.org/draft/2020-12/schema',
      { prefixItems: [{ type: 'integer' }], items: false },
      {},
    ],
    [undefined, { prefixItems: [{ type: 'integer' }], items: false }, {}],
    [undefined, { items: { type: 'integer' } }, { $async: true }],
  ])('a schema is read in its own dialect: %s %j', async ($schema, tuple, more) => {
    const h = await leaseHost();
    const inputSchema = { $schema, type: 'object', properties: { at: { type: 'array', ...tuple } }, ...more };
    await h.app.offer(() => 'ran', { ...lookup, inputSchema });
    h.main.script(calling(call('lookup', { at: [1] }), call('lookup', { at: ['one'] })));
    await h.app.say('go');
    expect(h.results()).toEqual(['ran', expect.stringContaining('must be integer')]);
  });

  test.each([
    ['a Stop that it heeds', 'interrupted', 'completed'],
    ['a Stop that it ignores', 'unknown', 'unknown'],
    ['a revocation', 'failed', 'completed'],
    ['a disconnect', 'unknown', 'unknown'],
  ])('after %s, the Run is %s and the call %s', async (what, phase, status) => {
    const h = await leaseHost();
    const [started, told] = [gate(), gate()];
    let calls = 0;
    const id = await h.app.offer((_, { signal }) => {
      calls++;
      signal.addEventListener('abort', told.open);
      started.open();
      return what.endsWith('ignores') ? gate() : told;
    });
    h.main.script(calling(call('lookup', { id: 1 }), call('lookup', { id: 2 })));
    const { runId } = await h.app.submit('go');
    await started;
    if (what.includes('Stop')) await h.client.runs.stop(runId);
    if (what === 'a revocation') await h.app.services.hostTools.revoke(id);
    if (what === 'a disconnect') await h.app.client.disconnect();
    await told;
    if (what.endsWith('ignores')) await h.clock.advance(limits.stopConfirmMs);
    expect((await h.client.runs.await(runId)).phase).toBe(phase);
    expect(h.view().items.flatMap(({ tool }) => tool?.status ?? [])).toEqual([status, 'not_executed']);
    expect([(await h.say('next')).phase, calls]).toEqual(['completed', 1]);
  });
});
