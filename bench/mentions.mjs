// `@` in a Project of 100,000 files: whether it finds each, how soon, and what that costs the Host.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cpuMs, inWorld, median, residentMiB, timeMs } from './world.mjs';

const count = 100_000;
const nameOf = (index) => `account-view-${index}.tsx`;
const pathOf = (index) =>
  `packages/package-${index % 50}/src/components/part-${index % 1000}/${nameOf(index)}`;

export async function measure(mock, report) {
  await inWorld(mock, {}, async (world) => {
    for (let index = 0; index < count; index++) {
      const path = join(world.workDir, pathOf(index));
      if (index < 1000) mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, '');
    }
    const client = await world.start();
    const { projectId } = await client.projects.register(world.workDir);
    const find = async (query) => (await client.projects.findFiles(projectId, { query, limit: 20 })).paths;
    const { pid } = world.host();
    const before = residentMiB(pid);

    const waits = [];
    let isListing = true;
    const first = timeMs(() => find('')).finally(() => {
      isListing = false;
    });
    while (isListing) waits.push(await timeMs(() => client.projects.list()));
    report('The `@` itself, which lists 100,000 files', await first, 'ms');
    report("  another call's longest wait meanwhile", Math.max(...waits), 'ms');

    // Each key of a name, of a path, of scattered letters and of a name that no file has.
    const typed = [nameOf(98_765), pathOf(4321), 'p7cmpav777', 'packagesrcomponentz'];
    const keys = typed.flatMap((word) => [...word].map((_, at) => word.slice(0, at + 1)));
    const times = [];
    const cpuBefore = cpuMs(pid);
    for (const key of keys) times.push(await timeMs(() => find(key)));
    report(`Each later key, median of ${keys.length}`, median(times), 'ms', 50);
    report('  the slowest', Math.max(...times), 'ms', 50);
    report("  in the Host's CPU time, on average", (cpuMs(pid) - cpuBefore) / keys.length, 'ms');

    let missed = 0;
    for (let index = 0; index < count; index += 499)
      if ((await find(nameOf(index)))[0] !== pathOf(index)) missed++;
    report('Of 201 files, those not first for their exact name', missed, '', 0);
    report("Added to the Host's memory meanwhile", residentMiB(pid) - before, 'MiB');
  });
}
