// The page of limits: their values from the code, and their reasons from the comments beside them.
import { readFileSync } from 'node:fs';
import { limits } from '../../src/contract/limits.ts';
import { table } from './markdown.ts';

const introduction = `# Limits

A call that is past a limit is refused at once, with \`too_large\` or \`overloaded\` and the limit's name, and nothing of it is stored. Other limits cut or end something, as their rows say. A length is in UTF-16 units. Config changes only those that are called defaults.

The limits on frames, calls, Inputs, images, queues, the ring, tool output and requests are each tested in a daemon whose heap is capped at 256 MiB or less. They hold for one connection or one Session. [Further limits](performance.md#memory-under-load) bound the sum over all of them, and at those, work may wait.`;

export function limitsPage(): string {
  const source = readFileSync(new URL('../../src/contract/limits.ts', import.meta.url), 'utf8');
  const [, ...sections] = source.split('  // # ');
  const tables = sections.flatMap((section) => {
    const [title, rows] = [section.split('\n')[0], rowsOf(section)];
    return rows.length > 0
      ? `## ${title}\n\n${table([['Limit', 'Why, and what happens at it'], ...rows])}`
      : [];
  });
  return [introduction, ...tables].join('\n\n');
}

/** A comment that says nothing of being past its values is about tuning, which nobody meets. */
function rowsOf(source: string): string[][] {
  return [...source.matchAll(/\/\*\* (.+) \*\/\n((?: {2}\w+: .+\n)+)/g)]
    .filter(([, comment]) => /\b(past|at it|cut off|view)\b/i.test(comment ?? ''))
    .map(([, comment = '', lines = '']) => {
      const names = lines.match(/\w+(?=:)/g) as (keyof typeof limits)[];
      return [names.map((name) => `\`${name}\` ${amountOf(name, limits[name])}`).join('<br>'), comment];
    });
}

const timeUnits = { h: 3_600_000, min: 60_000, s: 1000, ms: 1 };
const byteUnits = { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 1024, bytes: 1 };

function amountOf(name: string, value: number): string {
  const units = name.endsWith('Ms') ? timeUnits : name.includes('Bytes') ? byteUnits : { '': 1 };
  const [unit, size] = Object.entries(units).find(([, each]) => value % each === 0) ?? ['', 1];
  return `${(value / size).toLocaleString('en')} ${unit}`.trimEnd();
}
