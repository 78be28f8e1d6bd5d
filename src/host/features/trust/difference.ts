// Parts as a person may be shown them. This is stored and sent to clients, so it holds no secret.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Diff from 'diff';
import { isRecord } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import { outlineOf } from '../../../contract/outline.ts';
import { hideInCode, hideSecrets } from '../../config/hide.ts';
import { script } from '../hooks/find.ts';
import type { Agreement } from './agreement.ts';
import { countsWhole, filesRead, type Modules, modulesPart, type Part, type Parts, sorted } from './parts.ts';

/** What each part would set to work. One that was removed is `null`. */
export function summaryOf(parts: Parts, secrets: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(parts).map(([name, it]) => [name, summarize(name, it, secrets) ?? null]),
  );
}

/**
 * A unified diff from what was agreed to. Every file that differs is named, however long the rest is.
 * With `isFirst` there is nothing to compare, so settings are in outline, as in the first question.
 */
export function differenceOf(
  agreement: Agreement,
  parts: Parts,
  secrets: readonly string[],
  isFirst = false,
): string {
  const sections = Object.entries(parts).flatMap(([name, part]): [string, string][] => {
    const old = agreement.agreed[name];
    if (name === modulesPart && !part.fault) return moduleSections(agreement, old, part, secrets);
    const [before, after] = [old && summarize(name, old, secrets), summarize(name, part, secrets)];
    if (isFirst && after !== undefined) return [[name, hunksOf('', `${outlineOf(after)}\n`)]];
    const marked = markHidden(old?.value, part.value, before, after);
    return [[name, hunksOf(linesOf(before), linesOf(marked))]];
  });
  let room: number = limits.trustDiffLength;
  const shown = sections.map(([path, hunks]) => {
    const fits = hunks.length <= room;
    if (fits) room -= hunks.length;
    const name = JSON.stringify(path).slice(1, -1);
    return `--- ${name}\n+++ ${name}\n${(fits && hunks) || remark('It has changed, and the difference can’t be shown. Read the file.')}`;
  });
  return shown.join('');
}

function summarize(name: string, { value, fault }: Part, secrets: readonly string[]): unknown {
  if (fault) return { unreadable: hideSecrets(fault.message, secrets) };
  if (value === undefined) return undefined;
  if (name === modulesPart) return (value as Modules).modules;
  if (countsWhole(name)) return hideSecrets(value, secrets);
  return { 'allowed-tools': (value as string[]).map((it) => hideInCode(it, secrets)) };
}

/** `after`, with a word on each value that differs only in what is hidden. */
function markHidden(old: unknown, next: unknown, before: unknown, after: unknown): unknown {
  const inside = (key: string | number, it: unknown): unknown =>
    markHidden(Object(old)[key], Object(next)[key], Object(before)[key], it);
  if (Array.isArray(after)) return after.map((it, at) => inside(at, it));
  if (isRecord(after))
    return Object.fromEntries(Object.entries(after).map(([key, it]) => [key, inside(key, it)]));
  const isHiddenChange = typeof after === 'string' && after === before && linesOf(old) !== linesOf(next);
  return isHiddenChange ? `${after} (changed)` : after;
}

function moduleSections(
  agreement: Agreement,
  old: Part | undefined,
  part: Part,
  secrets: readonly string[],
): [string, string][] {
  const filesOf = (it?: Part): Map<string, Modules['files'][string]> =>
    new Map(Object.entries((it?.value as Modules | undefined)?.files ?? {}));
  const [before, after] = [filesOf(old), filesOf(part)];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)),
  );
  const describe = (name: string): string => {
    const [was, is] = [before.get(name), after.get(name)];
    if (!is) return remark('It was removed.');
    const link =
      is.leadsTo === was?.leadsTo
        ? ''
        : remark(`It now ${is.leadsTo ? `leads to ${JSON.stringify(is.leadsTo)}` : 'is no link'}.`);
    if (is.hash === was?.hash) return link;
    const verdict = was ? 'It has changed.' : 'It is new.';
    // Any other file may be all secrets, as `.env` is.
    if (!script.test(name) || !script.test(is.leadsTo ?? name) || name.includes('node_modules/')) {
      return link + remark(verdict);
    }
    const oldText = was && old ? keptText(join(agreement.copyOf(old), name)) : '';
    const hunks = hunksOf(oldText, String(filesRead.get(part)?.get(name)?.bytes ?? ''));
    return link + (hideInCode(hunks, secrets) || remark(`${verdict} Read the file.`));
  };
  // Packages come last, so that it is they that go unnamed.
  const inOrder = changed.sort(
    (a, b) => Number(a.includes('node_modules/')) - Number(b.includes('node_modules/')),
  );
  const named = inOrder.slice(0, limits.trustFilesNamed);
  const sections = named.map((name): [string, string] => [`${modulesPart}/${name}`, describe(name)]);
  const more = changed.length - named.length;
  if (more > 0 || named.length === 0) {
    sections.push([
      modulesPart,
      remark(more > 0 ? `${more} more files have changed.` : 'Its list of modules has changed.'),
    ]);
  }
  return sections;
}

function keptText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // All of the new text is then shown.
    return '';
  }
}

function linesOf(value: unknown): string {
  return value === undefined ? '' : `${JSON.stringify(sorted(value), null, 2)}\n`;
}

function remark(text: string): string {
  return `@@ ${text} @@\n`;
}

function hunksOf(before: string, after: string): string {
  // Not `await import`: a Run that has nothing to ask goes on in the same tick.
  const { structuredPatch } = createRequire(import.meta.url)('diff') as typeof Diff;
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: limits.trustDiffMs });
  return (patch?.hunks ?? [])
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      const shown = lines.filter((line) => !line.startsWith('\\'));
      return `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${shown.join('\n')}\n`;
    })
    .join('');
}
