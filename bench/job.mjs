// A job of 150 tool calls, whose context grows to 1.8 MB: two reads of a new 16 KB file to each `echo`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { cpuMs, inWorld, median, residentMiB } from './world.mjs';

/** The peers have no sandbox, and ask nothing. Checkpoints stay on. */
export const jobConfig = { permissionMode: 'full-access' };

export async function startJobModel() {
  const child = fork(new URL('job-model.mjs', import.meta.url), { env: {}, serialization: 'advanced' });
  const [url] = await once(child, 'message');
  return {
    url,
    close: () => child.kill(),
    /** Has the model make those calls in one turn. Gives each step's time, and the last request. */
    async run(calls, turn) {
      child.send(calls);
      await once(child, 'message');
      const [[{ fault, ...result }]] = await Promise.all([once(child, 'message'), turn()]);
      if (fault) throw new Error(fault);
      return result;
    },
    /** The median time until those bytes have arrived, from a process that does nothing else. */
    async bareSendMs(body) {
      const times = [];
      while (times.length < 21) {
        const start = process.hrtime.bigint();
        const [response] = await once(request(`${url}/bare`, { method: 'POST' }).end(body), 'response');
        times.push(Number(BigInt(Buffer.concat(await response.toArray()).toString()) - start) / 1e6);
      }
      return median(times);
    },
  };
}

/** Writes the job's files, and gives its calls, each with words that its result must have. */
export function jobIn(workDir) {
  return Array.from({ length: 150 }, (_, step) => {
    if (step % 3 === 2) return { command: `echo step-${step}`, gives: [`step-${step}`] };
    const name = (line) => `value_${step}_${String(line).padStart(3, '0')}`;
    const lines = Array.from({ length: 200 }, (_, line) =>
      `export const ${name(line)} = compute("a text", ${line}); // and some words `.padEnd(79, 'about it '),
    );
    const path = join(workDir, `file-${step}.js`);
    writeFileSync(path, `${lines.join('\n')}\n`);
    return { path, gives: [name(0), name(199)] };
  });
}

/** Early and late are the medians of ten reads near each end. */
export function figuresOf(calls, steps) {
  const reads = steps.filter((_, at) => calls[at].path);
  const [early, late] = [median(reads.slice(4, 14)), median(reads.slice(-10))];
  const command = median(steps.filter((_, at) => calls[at].command));
  return { job: steps.reduce((total, ms) => total + ms), early, late, command };
}

export async function measure(_mock, report) {
  const model = await startJobModel();
  await inWorld(model, jobConfig, async (world) => {
    const calls = jobIn(world.workDir);
    const session = await world.session(await world.start());
    const { pid } = world.host();
    const cpuBefore = cpuMs(pid);
    const { steps, lastRequest } = await model.run(calls, session.turn);
    const { job, early, late, command } = figuresOf(calls, steps);
    report('The job', job, 'ms');
    report("  the Host's CPU", cpuMs(pid) - cpuBefore, 'ms');
    report('A command', command, 'ms');
    report('An early read', early, 'ms');
    report('A late read', late, 'ms');
    report('  against an early one', late / early, '×', 1.3);
    report('Memory after the job', residentMiB(pid), 'MiB');
    report('The last request', lastRequest.length / 1e6, 'MB');
    report('  a bare send of it', await model.bareSendMs(lastRequest), 'ms');
  }).finally(model.close);
}
