// The same workload for each contender, in turns. Each figure is the median of the rounds.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { figuresOf, jobConfig, jobIn, startJobModel } from '../job.mjs';
import { machine, report, rounded } from '../report.mjs';
import { makePlace, median, medianMs, residentMiB, startMock, timeMs } from '../world.mjs';
import { chartOf } from './chart.mjs';
import { contenders } from './contenders.mjs';

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, chart: { type: 'string' } },
});
const measures = {
  job: { title: 'A job of 150 tool calls', unit: 'ms' },
  growth: { title: 'A late read against an early one', unit: '×' },
  afterJob: { title: 'Memory after the job', unit: 'MiB' },
  turn: { title: 'A turn', unit: 'ms' },
  rate: { title: '20 Sessions at once', unit: 'turns/s', moreIsBetter: true },
  busy: { title: 'Memory after that', unit: 'MiB' },
  idle: { title: 'Idle memory', unit: 'MiB' },
  cold: { title: 'Cold start to first reply', unit: 'ms' },
};

function treeMiB(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const children = threads.flatMap(
    (id) => readFileSync(`/proc/${pid}/task/${id}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.reduce((total, child) => total + treeMiB(child), residentMiB(pid));
}

async function inPlace(start, body, { modelUrl = mock.url, config } = {}) {
  const place = { ...(await makePlace()), modelUrl, config };
  const startedAt = performance.now();
  const running = await start(place);
  async function session(warmUps) {
    const ask = await running.session();
    const turn = async () => {
      const reply = await ask();
      if (reply !== 'ok') throw new Error(`${start.name} replied ${JSON.stringify(reply)}.`);
    };
    for (let done = 0; done < warmUps; done++) await turn();
    return turn;
  }
  try {
    const memory = () => running.pids().reduce((total, pid) => total + treeMiB(pid), 0);
    return await body({ session, memory, startedAt, workDir: place.workDir });
  } finally {
    await running.stop();
    rmSync(place.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function doJob({ session, memory, workDir }) {
  const calls = jobIn(workDir);
  const { steps } = await jobModel.run(calls, await session(3));
  const { job, early, late } = figuresOf(calls, steps);
  return { job, growth: late / early, afterJob: memory() };
}

async function round(start) {
  const ofJob = await inPlace(start, doJob, { modelUrl: jobModel.url, config: jobConfig });
  const cold = await inPlace(
    start,
    async ({ session, startedAt }) => (await session(1)) && performance.now() - startedAt,
  );
  return inPlace(start, async ({ session, memory }) => {
    await sleep(1000);
    const idle = memory();
    const turns = [await session(3)];
    const turn = await medianMs(30, turns[0]);
    while (turns.length < 20) turns.push(await session(3));
    const rate = 200_000 / (await timeMs(() => Promise.all(turns.map((each) => medianMs(10, each)))));
    return { ...ofJob, turn, rate, busy: memory(), idle, cold };
  });
}

const [mock, jobModel] = [await startMock(), await startJobModel()];
const rounds = { Troupe: [], OpenCode: [], pi: [] };
console.log(machine);
for (let done = 0; done < Number(values.rounds); done++) {
  for (const [name, start] of Object.entries(contenders)) rounds[name].push(await round(start));
}
mock.close();
jobModel.close();

const figure = (name, key) => median(rounds[name].map((it) => it[key]));
const panels = Object.entries(measures).map(([key, measure]) => ({
  ...measure,
  bars: Object.keys(rounds).map((name) => ({ name, value: figure(name, key) })),
}));
console.table(
  Object.fromEntries(
    panels.map(({ title, unit, bars }) => [
      `${title}, ${unit}`,
      Object.fromEntries(bars.map(({ name, value }) => [name, rounded(value)])),
    ]),
  ),
);
for (const [key, peer, target] of [
  ['job', 'OpenCode', 1 / 3],
  ['job', 'pi', 0.8],
  ['afterJob', 'pi', 0.5],
  ['turn', 'OpenCode', 0.2],
  ['rate', 'OpenCode', { atLeast: 7 }],
  ['rate', 'pi', { atLeast: 2.5 }],
  ['busy', 'OpenCode', 1 / 3],
  ['idle', 'OpenCode', 2 / 3],
  ['cold', 'pi', 1],
]) {
  report(`${measures[key].title}, against ${peer}`, figure('Troupe', key) / figure(peer, key), '×', target);
}
report(measures.growth.title, figure('Troupe', 'growth'), '×', 1.3);
if (values.chart) writeFileSync(values.chart, chartOf(panels));
