// What a Session's changes come to, file by file, for people to read.
import { isUtf8 } from 'node:buffer';
import type { ChangedFile } from '../contract/changes.ts';
import type { ToolUse } from '../contract/entry.ts';
import { limits } from '../contract/limits.ts';
import { head } from '../contract/text.ts';
import type { FileChangeRow, FileState } from '../store/checkpoint-rows.ts';
import { unifiedDiff } from '../tools/files/diff.ts';
import type { Blobs } from './blobs.ts';
import { idOf, isSameContent, modeOf, type Span } from './known-files.ts';
import { mostTelling, type NetChange, netChanges } from './net-changes.ts';
import { doubts } from './recording.ts';

/** Comparing larger files would hold up the Host. */
const largestCompared = 2 * 2 ** 20;

/** What a call's item says of its changes. */
export function cardOf(rows: FileChangeRow[]): Pick<ToolUse, 'files' | 'fileCount'> {
  const changes = netChanges(rows.filter(({ doubt }) => doubt !== 'bystander'));
  const files = mostTelling(changes, limits.filesOnCard).map(({ path, status }) => ({ path, status }));
  return changes.length > 0 ? { files, fileCount: changes.length } : {};
}

/** Each has the same room for its diff, so that one huge file pushes no other out. */
export async function withDiffs(
  changes: NetChange[],
  blobs: Blobs,
  hide: (text: string) => string,
): Promise<ChangedFile[]> {
  const room = Math.floor(limits.changesDiffLength / Math.max(4, changes.length));
  const files: ChangedFile[] = [];
  for (let at = 0; at < changes.length; at += 20) {
    const some = changes.slice(at, at + 20);
    const states = some.flatMap(({ spans }) => spans.flatMap(({ from, to }) => [from, to]));
    const contents = await blobs.readAll(
      states.flatMap((state) => (sizeOf(state) <= largestCompared && idOf(state)) || []),
    );
    for (const { path, status, rows, spans } of some) {
      let whole = '';
      for (const span of spans) whole += await diffOf(path, span, contents);
      const diff = hide(whole);
      const calls = rows.map(
        ({ entryId: itemId, runId, label, actorPath }) =>
          [itemId, { itemId, runId, label, actorPath }] as const,
      );
      const doubt = rows.find((row) => row.doubt)?.doubt;
      files.push({
        path,
        status,
        diff: head(diff, room),
        ...(diff.length > room && { truncated: true }),
        calls: [...new Map(calls).values()].slice(-limits.filesOnCard),
        ...(doubt && { unsure: doubts[doubt] }),
      });
    }
  }
  return files;
}

async function diffOf(path: string, { from, to }: Span, contents: Map<string, Buffer>): Promise<string> {
  const unkept = [from, to].find((state) => state?.kind === 'unkept');
  if (unkept)
    return unkept.why === 'expired' ? '[Its checkpoint has expired.]\n' : '[Checkpoints leave it out.]\n';
  const [before, after] = [modeOf(from), modeOf(to)];
  const mode =
    before && after && before !== after
      ? `[Its mode went from ${before.toString(8)} to ${after.toString(8)}.]\n`
      : '';
  if (isSameContent(from, to)) return mode;
  const [old, now] = [from, to].map((state) => (state ? contents.get(String(idOf(state))) : Buffer.alloc(0)));
  const sizes = `${sizeOf(from).toLocaleString('en')} to ${sizeOf(to).toLocaleString('en')} bytes`;
  if (!old || !now) return `${mode}[It is too large to compare: ${sizes}.]\n`;
  if (old.includes(0) || now.includes(0)) return `${mode}[It is binary: ${sizes}.]\n`;
  const link = [from, to].some((state) => state?.kind === 'link')
    ? '[It is a link, and this is its target.]\n'
    : '';
  const encoding = isUtf8(old) && isUtf8(now) ? '' : '[It is not UTF-8, so some letters show as \uFFFD.]\n';
  return mode + link + encoding + (await unifiedDiff(path, from ? String(old) : undefined, String(now)));
}

function sizeOf(state: FileState | null): number {
  return state && 'size' in state ? state.size : 0;
}
