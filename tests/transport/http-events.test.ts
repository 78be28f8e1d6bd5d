import { once } from 'node:events';
import { get } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isDurable } from '../../src/contract/events.ts';
import { reduceView } from '../../src/contract/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { soon } from '../relay/world.ts';
import { openHttp } from './world.ts';

const script = () => ({ text: 'One two', chunkDelayMs: 1 });
const isView = ({ event }) => event === 'view';
const fold = (heard) =>
  heard.reduce((view, each) => (isView(each) ? each.data : reduceView(view, each.data)), undefined);
const seqs = (heard) => heard.map(({ data }) => data.seq);

/** A Host, and all that a reader heard of one turn. */
async function afterATurn() {
  const host = await openHttp({ script });
  const stream = await host.listen();
  await host.say('Hello');
  await host.until(({ session }) => session.status === 'idle');
  await soon(() => expect(fold(stream.heard)).toEqual(host.view()));
  stream.close();
  return { ...host, heard: stream.heard };
}

test('a stream is a view, then events that keep it up to date, and a reply comes whole too', async () => {
  const { heard } = await afterATurn();
  const data = (type: string) => heard.filter(({ event }) => event === type).map((each) => each.data);
  expect(heard.filter(isView)).toEqual([heard[0]]);
  expect(
    data('message_delta')
      .map(({ text }) => text)
      .join(''),
  ).toBe('One two');
  expect(data('entry_added').map(({ item }) => item.text)).toEqual(['Hello', 'One two']);
});

test('from any id it goes on with no gap and no double', async () => {
  const { heard, listen, client, sessionId } = await afterATurn();
  const streams = await Promise.all(heard.map(({ id }) => listen(id)));
  await client.sessions.update(sessionId, { title: 'Last' });
  for (const [index, stream] of streams.entries()) {
    const last = await stream.until(({ data }) => data.session?.title === 'Last');
    expect(stream.heard).toEqual([...heard.slice(index + 1), last]);
  }
});

test('a reader that drops after every event, while a reply streams, hears what a steady one does', async () => {
  const host = await openHttp({ script: [{ text: 'word '.repeat(60), chunkDelayMs: 5 }] });
  const steady = await host.listen();
  const heard = [await steady.until(isView)];
  await host.submit('Hello');
  while (heard.at(-1).data.run?.phase !== 'completed') {
    const stream = await host.listen(heard.at(-1).id);
    heard.push(await stream.until(() => true));
    stream.close();
  }
  await soon(() => expect(steady.heard.slice(0, heard.length)).toEqual(heard));
});

test.each([
  ['a restart', (host) => host.restart()],
  ['a crash', (host) => host.crash().then(host.restart)],
  [
    'more than the ring holds',
    async ({ client, sessionId }) => {
      const content = 'x'.repeat(limits.itemLength);
      const count = limits.ringBytes / content.length + 1;
      await Promise.all(
        Array.from({ length: count }, () => client.sessions.appendNotice(sessionId, { content })),
      );
    },
  ],
])('after %s it gives the stored events that were missed, then a view', async (_what, lose) => {
  const host = await afterATurn();
  const cutAt = host.heard.findIndex(({ event }) => event === 'message_delta');
  const missed = host.heard.slice(cutAt).filter(({ data }) => isDurable(data));
  await lose(host);
  await host.client.sessions.list();
  await host.say('Again');
  await host.until(({ session, runs }) => session.status === 'idle' && runs.length === 2);

  const stream = await host.listen(host.heard[cutAt].id);
  expect((await stream.until(isView)).data).toEqual(host.view());
  expect(seqs(stream.heard.slice(0, missed.length))).toEqual(seqs(missed));
  const texts = stream.heard.flatMap(({ event, data }) =>
    event === 'entry_added' && data.item.type !== 'notice' ? [data.item.text] : [],
  );
  expect(texts).toEqual(['One two', 'Again', 'One two']);

  const cutAgain = await host.listen(stream.heard[1].id);
  await cutAgain.until(isView);
  expect(cutAgain.heard).toEqual(stream.heard.slice(2));
});

test('an id from before the Session was unloaded hides no event', async () => {
  const host = await openHttp();
  const { id: sessionId } = await host.client.sessions.create({ projectId: host.projectId });
  const path = `/v1/sessions/${sessionId}/events`;
  const first = await host.listen(undefined, path);
  const { id } = await first.until(isView);
  first.close();
  await host.connections(0);
  await host.clock.advance(2 * limits.idleUnloadMs);
  await host.client.sessions.update(sessionId, { title: 'Later' });
  const second = await host.listen(id, path);
  await second.until(isView);
  expect(second.heard.map(({ event, data }) => [event, data.session.title])).toEqual([
    ['session_changed', 'Later'],
    ['view', 'Later'],
  ]);
});

test("an id that makes no sense, or is another Session's, gets a view", async () => {
  const { heard, listen, client, projectId } = await afterATurn();
  const other = await client.sessions.create({ projectId });
  const { id: foreign } = await (await listen(undefined, `/v1/sessions/${other.id}/events`)).until(isView);
  for (const id of ['7', ':1:2', foreign, heard[0].id.replace(/:.*/, ':999:999')]) {
    expect(await (await listen(id)).until(() => true)).toMatchObject({ event: 'view', id: heard.at(-1).id });
  }
});

test("a Session's deletion ends its stream, and then there is none", async () => {
  const { listen, request, client, sessionId, connections } = await openHttp();
  const path = `/v1/sessions/${sessionId}/events`;
  expect((await request(path, { method: 'HEAD' })).status).toBe(200);
  await connections(0);
  const stream = await listen();
  await client.sessions.delete(sessionId);
  await stream.ended;
  expect(stream.heard.at(-1)).toEqual({ event: 'closed', data: { sessionId, reason: 'deleted' } });
  expect((await request(path)).status).toBe(404);
  await connections(0);
});

test('a quiet stream carries comments, and leaves no timer behind', async () => {
  const { listen, request, sessionId, connections } = await openHttp();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const stream = await listen();
  vi.advanceTimersByTime(limits.heartbeatMs);
  await soon(() => expect(stream.comments).not.toEqual([]));
  stream.close();
  await request(`/v1/sessions/${sessionId}/events`, { method: 'HEAD' });
  await connections(0);
  expect(vi.getTimerCount()).toBe(0);
});

test('a reader that stalls is cut off near the cap, and its neighbour is not', {
  timeout: 60_000,
}, async () => {
  const { url, bearer, sessionId, client, listen } = await openHttp();
  const [stalled] = await once(
    get(`${url}/v1/sessions/${sessionId}/events`, { headers: bearer }),
    'response',
  );
  onTestFinished(() => void stalled.destroy());
  stalled.on('error', () => {});
  const reading = await listen();
  // Six bytes of JSON each.
  const content = '\u0001'.repeat(limits.itemLength);
  let notices = 0;
  while ((await client.host.status()).clients === 3) {
    await client.sessions.appendNotice(sessionId, { content });
    // The kernel's own buffers take a few MiB more.
    expect(++notices * 6 * content.length).toBeLessThan(3 * limits.unreadBytes);
  }
  expect(notices * 6.1 * content.length).toBeGreaterThan(limits.unreadBytes);
  await soon(() => expect(reading.heard.filter(({ event }) => event === 'entry_added').length).toBe(notices));
});
