// `npm run bench` measures everything; `npm run bench -- turns streams` only those parts. It needs Linux.
// `npm run bench -- --peers` runs Troupe, OpenCode and pi side by side.
import { comparePeers } from './peers/launch.mjs';
import { machine, report } from './report.mjs';
import { startMock } from './world.mjs';

if (process.argv[2] === '--peers') process.exit(comparePeers(process.argv.slice(3)));

const parts = [
  'job',
  'images',
  'turns',
  'streams',
  'trust',
  'download',
  'checkpoints',
  'mentions',
  'skills',
  'mcp',
  'context',
  'history',
  'heap',
  'memory',
  'web',
  'web-typing',
  'web-review',
  'relay',
];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : parts;
if (chosen.some((part) => !parts.includes(part))) {
  console.error(`The parts are: ${parts.join(', ')}.`);
  process.exit(2);
}

console.log(machine);
const mock = await startMock();
try {
  for (const part of chosen) {
    console.log(`\n${part}`);
    await (await import(`./${part}.mjs`)).measure(mock, report);
  }
} finally {
  mock.close();
}
