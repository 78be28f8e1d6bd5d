import { cpus } from 'node:os';

export const machine = `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`;

export function rounded(value) {
  return value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}

/** One line of the report. A `target` is the most that the value may be, or `{atLeast}`. */
export function report(name, value, unit, target) {
  const [isMet, words] = target?.atLeast
    ? [value >= target.atLeast, `at least ${target.atLeast}`]
    : [value <= target, `at most ${target && rounded(target)}`];
  const verdict = target === undefined ? '' : `${isMet ? 'ok' : 'MISSED'} (${words})`;
  console.log(`  ${name.padEnd(64)}${`${rounded(value)} ${unit}`.padEnd(16)}${verdict}`.trimEnd());
}
