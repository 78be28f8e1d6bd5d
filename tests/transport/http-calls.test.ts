import { once } from 'node:events';
import { request as rawRequest } from 'node:http';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectClient, HttpTransport } from '../../src/client/index.ts';
import { methods, protocolVersion } from '../../src/contract/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { refusal } from '../support/requests.ts';
import { openHttp } from './world.ts';

test('a body is the params, however it was saved, and the reply is the result', async () => {
  const { post, sessionId, client } = await openHttp();
  const session = await client.sessions.read(sessionId);
  for (const body of [{ sessionId }, `\uFEFF\r\n{ "sessionId": "${sessionId}" }\r\n`]) {
    expect(await post('sessions.read', body)).toEqual({ status: 200, body: session });
  }
  for (const body of [undefined, '\n'])
    expect((await post('sessions.list', body)).body.sessions).toEqual([session]);
  expect(await post('inputs.read', { sessionId, inputId: 'none' })).toEqual({ status: 200, body: null });
  const { capabilities } = (await post('host.hello')).body;
  expect([capabilities.exits, capabilities.leases]).toEqual([1, undefined]);
});

test('a failure has a fitting status, and names its cause', async () => {
  const { post, request, sessionId, submit } = await openHttp({ script: [{ hold: true }] });
  await submit('First', { inputId: 'one' });
  for (const [method, body, status, code, words] of [
    ['sessions.read', {}, 400, 'invalid_params', 'sessionId'],
    ['sessions.read', '{"key": sk-secret}', 400, 'invalid_params', /^The body is not valid JSON[a-z \d]*\.$/],
    ['sessions.list', '[]', 400, 'invalid_params', 'not a JSON object'],
    ['sessions.list', '{}, "method": "host.shutdown"', 400, 'invalid_params', 'not valid JSON'],
    ['sessions.list', Buffer.from('{"a": "é"}', 'latin1'), 400, 'invalid_params', 'UTF-8'],
    ['host.hello', { protocolVersion: 0 }, 400, 'protocol_mismatch', 'protocol'],
    ['lifecycle.listPendingExits', {}, 401, 'unauthorized', 'Troupe-Instance-Id'],
    ['sessions.read', { sessionId: 'nobody' }, 404, 'not_found', 'nobody'],
    ['sessions.teleport', {}, 501, 'capability_missing', 'openapi.json'],
    ['constructor', {}, 501, 'capability_missing', 'openapi.json'],
    ['inputs.submit', { sessionId, inputId: 'one', text: 'Other' }, 409, 'conflict', ''],
    ['host.shutdown', {}, 409, 'host_busy', ''],
    ['sessions.list', `{"a": ${'['.repeat(100_000)}`, 413, 'too_large', 'jsonDepth'],
    ['leases.registerCredential', { providers: ['any'] }, 501, 'capability_missing', 'WebSocket'],
  ] as const) {
    const error = { ...refusal(code, words), details: expect.any(Object) };
    expect(await post(method, body), method).toEqual({ status, body: { error } });
  }
  const got = await request('/v1/host.shutdown');
  expect([got.status, got.headers.get('allow')]).toEqual([405, 'POST']);
  for (const path of [
    '/v1/host.status',
    '/v1/connection',
    '/v1/openapi.json',
    `/v1/sessions/${sessionId}/events`,
  ]) {
    expect((await request(path, { headers: { authorization: '' } })).status).toBe(401);
  }
});

test.each([
  ['says so', { 'content-length': limits.frameBytes + 1 }, 1],
  ['does not say so', {}, limits.frameBytes + 1],
])('a body that is too large and %s is refused before its end', async (_what, length, bytes) => {
  const { url, bearer } = await openHttp();
  const sent = rawRequest(`${url}/v1/sessions.list`, { method: 'POST', headers: { ...bearer, ...length } });
  sent.on('error', () => {}).write(Buffer.alloc(bytes, ' '));
  const [reply] = await once(sent, 'response');
  const { error } = JSON.parse((await reply.toArray()).join(''));
  sent.destroy();
  expect([reply.statusCode, error.details.limit]).toEqual([413, 'frameBytes']);
});

test('a caller that hangs up ends its wait, and no work', async () => {
  const { post, sessionId, model, connections } = await openHttp({ script: [{ text: 'Late', hold: true }] });
  const { runId } = (await post('inputs.submit', { sessionId, inputId: 'one', text: 'Wait' })).body;
  const hangUp = new AbortController();
  post('runs.await', { runId }, { signal: hangUp.signal }).catch(() => {});
  await connections(1);
  hangUp.abort();
  await connections(0);
  model.release();
  expect((await post('runs.await', { runId })).body.result.text).toBe('Late');
});

test('streams and calls past the limit are refused until some end', async () => {
  const { post, listen, connections } = await openHttp();
  const { httpConnections } = limits;
  onTestFinished(() => void Object.assign(limits, { httpConnections }));
  Object.assign(limits, { httpConnections: 1 });
  const stream = await listen();
  expect(await post('host.status')).toMatchObject({ status: 429, body: { error: { code: 'overloaded' } } });
  stream.close();
  await connections(0);
  expect((await post('host.status')).status).toBe(200);
});

test('a Host that stops answers the calls in flight, and ends its streams whole', async () => {
  const { post, listen, connections } = await openHttp();
  const { version } = (await post('sessions.awaitChange')).body;
  const [stream, wait] = [await listen(), post('sessions.awaitChange', { after: version })];
  await connections(2);
  expect(await post('host.shutdown')).toEqual({ status: 200, body: {} });
  expect(await wait).toMatchObject({ status: 504, body: { error: { code: 'outcome_unknown' } } });
  await stream.ended;
});

test("headers give the SDK's identity, whose Exit ends its work", async () => {
  const { post, sessionId, model, connect } = await openHttp({ script: [{ hold: true }] });
  const clientInfo = { instanceId: 'café', instanceSecret: 's'.repeat(32) };
  const named = { 'troupe-instance-id': Buffer.from(clientInfo.instanceId).toString('latin1') };
  const me = { headers: { ...named, 'troupe-instance-secret': clientInfo.instanceSecret } };
  const { runId } = (await post('inputs.submit', { sessionId, inputId: 'one', text: 'Work' }, me)).body;
  await model.request(1);
  expect((await post('lifecycle.requestExit', { requestId: 'bye' }, me)).body.accepted).toBe(true);
  expect((await post('runs.await', { runId })).body.phase).toBe('interrupted');
  expect((await (await connect({ clientInfo })).lifecycle.readExit('bye')).runIds).toEqual([runId]);
  expect((await post('host.shutdown', {}, { headers: named })).body.error).toMatchObject(
    refusal('invalid_params', 'Troupe-Instance-Secret'),
  );
});

test('only an allowed origin may read replies, and its preflight needs no token', async () => {
  const origin = 'https://app.example';
  const { url, request } = await openHttp({ config: { allowedOrigins: [origin] } });
  const preflight = (from: string) =>
    fetch(`${url}/v1/host.status`, {
      method: 'OPTIONS',
      headers: { origin: from, 'access-control-request-headers': 'authorization' },
    });
  const replies = await Promise.all([
    preflight(origin),
    request('/v1/host.status', { method: 'POST', headers: { origin } }),
    request('/v1/host.status', { method: 'POST', headers: { origin, authorization: '' } }),
    preflight('https://elsewhere.example'),
  ]);
  expect(replies.map(({ status, headers }) => [status, headers.get('access-control-allow-origin')])).toEqual([
    [204, origin],
    [200, origin],
    [401, origin],
    [403, null],
  ]);
});

test('openapi.json has every method, with schemas that real calls meet', async () => {
  const { request, post, sessionId, say } = await openHttp({ script: [{ text: 'Hi' }] });
  const spec: any = await (await request('/v1/openapi.json')).json();
  expect(spec.openapi).toBe('3.1.0');
  expect(Object.keys(spec.paths)).toEqual([
    ...Object.keys(methods).map((name) => `/v1/${name}`),
    '/v1/sessions/{sessionId}/events',
  ]);
  for (const [, path] of JSON.stringify(spec).matchAll(/"\$ref":"#\/([^"]*)"/g)) {
    expect(
      path.split('/').reduce((part, key) => part?.[key], spec),
      path,
    ).toBeDefined();
  }
  expect(JSON.stringify(spec).includes('\\p{')).toBe(false);
  const ajv = new Ajv2020({ strict: false }).addSchema(spec, 'spec');
  for (const [name, schema] of Object.entries(spec.components.schemas)) {
    expect([name, ajv.validateSchema(schema)]).toEqual([name, true]);
  }
  const meets = (name: string, value: unknown) => ajv.validate(`spec#/components/schemas/${name}`, value);
  const { runId } = await say('Hello');
  for (const [name, params] of Object.entries({
    'runs.read': { runId },
    'sessions.subscribe': { sessionId },
    'inputs.submit': { sessionId, inputId: 'two', text: 'More' },
  })) {
    const { body } = await post(name, params);
    expect([meets(`${name}.params`, params), meets(`${name}.result`, body)]).toEqual([true, true]);
    expect([meets(`${name}.params`, {}), meets(`${name}.result`, {})]).toEqual([false, false]);
  }
  expect(meets('Error', (await post('runs.read')).body)).toBe(true);
});

test('HttpTransport tells a wrong token, a bad URL and a Host that is down apart', async () => {
  const host = await openHttp();
  const connect = (url: string, token: string) =>
    connectClient({ transport: new HttpTransport({ url, token }) });
  for (const token of ['wrong', '', 'é\n日']) {
    await expect(connect(host.url, token)).rejects.toMatchObject({ code: 'unauthorized' });
  }
  for (const url of ['not a url', 'ws+unix:///host.sock']) {
    await expect(connect(url, host.token)).rejects.toMatchObject({ code: 'invalid_params' });
  }
  await (await connect(`${host.url}/`, `${host.token}\n`)).disconnect();
  await host.close();
  await expect(connect(host.url, host.token)).rejects.toMatchObject({ code: 'host_unavailable' });
});

test('HttpTransport gives up a stream that has gone silent', async () => {
  const { url, token } = await openHttp();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  let onClose: () => void;
  const closed = new Promise((done) => (onClose = () => done('closed')));
  await new HttpTransport({ url, token }).open({ onFrame() {}, onClose });
  // The Host's comments keep real time, so none comes meanwhile.
  vi.advanceTimersByTime(limits.heartbeatMs * limits.silentBeats);
  expect(await closed).toBe('closed');
});

test('the tunnel takes each POST once, in order and within its limit', async () => {
  const { listen, request } = await openHttp();
  const stream = await listen(undefined, '/v1/connection');
  const connection = { 'troupe-connection': (await stream.until(({ event }) => event === 'open')).data };
  const frame = (id: number, method: string) =>
    JSON.stringify({ jsonrpc: '2.0', id, method, params: { protocolVersion } });
  const send = async (batch: number, body: string) =>
    (
      await request('/v1/connection', {
        method: 'POST',
        headers: { ...connection, 'troupe-batch': `${batch}` },
        body,
      })
    ).status;
  expect(await send(1, frame(1, 'host.hello'))).toBe(204);
  expect(await send(1, frame(1, 'host.hello'))).toBe(204);
  expect(await send(3, frame(9, 'host.status'))).toBe(409);
  expect(await send(2, `${frame(9, 'host.status')}\n`.repeat(limits.httpBatchFrames + 1))).toBe(413);
  expect(await send(2, `${frame(2, 'host.status')}\r\n${frame(3, 'host.status')}\n`)).toBe(204);
  await stream.until(({ data }) => data.id === 3);
  await request('/v1/connection', { method: 'DELETE', headers: connection });
  await stream.ended;
  expect(stream.heard.slice(1).map(({ data }) => data.id)).toEqual([1, 2, 3]);
  expect(await send(3, frame(4, 'host.status'))).toBe(404);
});
