// What a turn, many Sessions and a cold start cost.
import { setTimeout as sleep } from 'node:timers/promises';
import { inWorld, median, medianMs, residentMiB, timeMs } from './world.mjs';

export async function measure(mock, report) {
  const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: 'hello' }] });
  const bare = async () => (await fetch(`${mock.url}/chat/completions`, { method: 'POST', body })).text();

  await inWorld(mock, {}, async (world) => {
    const client = await world.start();
    const { pid } = world.host();
    await sleep(1000);
    report('Idle memory', residentMiB(pid), 'MiB', 95);

    for (let request = 0; request < 3; request++) await bare();
    const bareMs = await medianMs(30, bare);
    const first = await world.session(client);
    const turnMs = await medianMs(30, first.turn);
    report('A bare request with fetch, median of 30', bareMs, 'ms');
    report('A one-chunk turn, median of 30', turnMs, 'ms');
    report('  against the bare request', turnMs / bareMs, '×', 8);

    const sessions = [];
    while (sessions.length < 20) sessions.push(await world.session(client));
    const tenTurns = (session) => medianMs(10, session.turn);
    const allMs = await timeMs(() => Promise.all(sessions.map(tenTurns)));
    report('20 Sessions × 10 turns', 200_000 / allMs, 'turns/s');
    report('Memory after that', residentMiB(pid), 'MiB');

    // On a Host that is warm by now, so that the early turns are not the slow ones.
    const long = await world.session(client);
    const times = [];
    while (times.length < 205) times.push(await timeMs(long.turn));
    report(
      'Turn 200 against turn 10, medians of 11',
      median(times.slice(191, 202)) / median(times.slice(1, 12)),
      '×',
      1.3,
    );
  });

  const starts = [];
  while (starts.length < 3)
    starts.push(await inWorld(mock, {}, (world) => timeMs(() => world.cli('-p', 'hello'))));
  report('Cold start to the end of `troupe -p`, median of 3', median(starts), 'ms');
}
