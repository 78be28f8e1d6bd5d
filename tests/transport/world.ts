import { readFileSync } from 'node:fs';
import { createParser } from 'eventsource-parser';
import { expect, onTestFinished } from 'vitest';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { profilePaths } from '../../src/transport/profile.ts';
import { soon } from '../relay/world.ts';
import { openHost } from '../support/host.ts';

/** A test Host that listens. After a restart it has the same address and token. */
export async function openListening(options: TestHostOptions = {}) {
  const host = await openHost({ ...options, host: { listen: true } });
  const { descriptor } = profilePaths({ homeDir: host.homeDir, profile: 'default' });
  const { endpoint, token } = JSON.parse(readFileSync(descriptor, 'utf8'));
  return { ...host, endpoint, token };
}

/** The same, with the ways in that a script has. */
export async function openHttp(options: TestHostOptions = {}) {
  const host = await openListening(options);
  const url = host.endpoint.replace('ws', 'http');
  const bearer = { authorization: `Bearer ${host.token}` };
  const request = (path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { ...bearer, ...init.headers } });

  async function post(method: string, params?: object | string, init: RequestInit = {}) {
    const body = params?.constructor === Object ? JSON.stringify(params) : (params as string);
    const reply = await request(`/v1/${method}`, { method: 'POST', body, ...init });
    return { status: reply.status, body: (await reply.json()) as any };
  }

  async function listen(lastId?: string, path = `/v1/sessions/${host.sessionId}/events`) {
    const hangUp = new AbortController();
    onTestFinished(() => hangUp.abort());
    const reply = await request(path, {
      headers: lastId ? { 'last-event-id': lastId } : {},
      signal: hangUp.signal,
    });
    expect([reply.status, reply.headers.get('content-type')]).toEqual([200, 'text/event-stream']);
    const heard = [];
    const comments = [];
    const parser = createParser({
      onEvent: ({ id, event, data }) =>
        heard.push({ id, event, data: event === 'open' ? data : JSON.parse(data) }),
      onComment: (comment) => comments.push(comment),
    });
    const ended = reply.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: parser.feed }));
    ended.catch(() => {});
    const until = (find: (each: any) => unknown) =>
      soon(() => heard.find(find) ?? expect.fail(`Not among ${heard.map(({ event }) => event)}`));
    return { heard, comments, ended, until, close: () => hangUp.abort() };
  }

  /** Waits until the Host has this many connections beside the test's own. */
  const connections = (count: number) =>
    soon(async () => expect((await host.client.host.status()).clients).toBe(count + 1));

  return { ...host, url, bearer, request, post, listen, connections };
}
