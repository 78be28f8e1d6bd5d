// `npm run bench` measures everything; `npm run bench -- turns streams` only those parts. It needs Linux.
import { cpus } from 'node:os';
import { startMock } from './world.mjs';

const parts = ['turns', 'streams', 'trust', 'skills', 'mcp', 'history', 'heap', 'web', 'web-typing', 'relay'];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : parts;
if (chosen.some((part) => !parts.includes(part))) {
  console.error(`The parts are: ${parts.join(', ')}.`);
  process.exit(2);
}

/** One line of the report. `atMost` is the target, where there is one. */
function report(name, value, unit, atMost) {
  const figure = `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${unit}`;
  const verdict = atMost === undefined ? '' : `${value <= atMost ? 'ok' : 'MISSED'} (at most ${atMost})`;
  console.log(`  ${name.padEnd(64)}${figure.padEnd(16)}${verdict}`.trimEnd());
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
const mock = await startMock();
try {
  for (const part of chosen) {
    console.log(`\n${part}`);
    await (await import(`./${part}.mjs`)).measure(mock, report);
  }
} finally {
  mock.close();
}
