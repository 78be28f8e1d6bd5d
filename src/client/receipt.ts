// How every face words a Run's receipt. The text is one line, which each face must still make safe for its screen.
import { limits } from '../contract/limits.ts';
import { isFailure, latestChecks, type Receipt, type ReceiptCommand } from '../contract/receipt.ts';
import { counted, headAndTailOfLine } from '../contract/text.ts';
import { shownPath } from './undo/wording.ts';

/** "3 files changed · npm test passed before the last edit". It is empty for a Run that did nothing. */
export function describeReceipt(receipt: Receipt | undefined): string {
  if (!receipt) return '';
  const { files, moreFiles = 0, filesUnknown, commands, moreCommands = 0 } = receipt;
  const changed = files.length > 0 ? `${counted(files.length + moreFiles, 'file')} changed` : '';
  const unknown = changed ? `${changed}, maybe more` : 'not known whether files changed';
  const shown = mostTelling(commands);
  const others = commands.length + moreCommands - shown.length;
  const hidden = worthTelling(commands).filter((it) => isFailure(it) && !shown.includes(it));
  const failed = hidden.length > 0 ? `, with ${counted(hidden.length, 'failed check')}` : '';
  return [
    filesUnknown ? unknown : changed,
    ...shown.map((it) => describeCommand(it, limits.receiptLineCommandLength)),
    others > 0 && counted(others, 'other command') + failed,
    changed && !filesUnknown && commands.length === 0 && 'no command ran',
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Whether its line has anything that should not be read past. */
export function isWorrying({ commands, filesUnknown }: Receipt): boolean {
  const isFine = (it: ReceiptCommand): boolean =>
    it.exitCode === 0 && (!it.check || !(it.masked || it.stale || it.mayBeStale));
  const hasFailure = worthTelling(commands).some(isFailure);
  return Boolean(filesUnknown) || hasFailure || !mostTelling(commands).every(isFine);
}

/** All that it lists, a line each. */
export function receiptLists(receipt: Receipt): { files: string[]; commands: string[] } {
  const { files, moreFiles, filesUnknown, commands, moreCommands } = receipt;
  return {
    files: [
      ...files.map(
        ({ status, path, unsure }) =>
          `${status} ${shownPath(path)}${unsure ? ', perhaps by somebody else' : ''}`,
      ),
      ...(moreFiles ? [`and ${counted(moreFiles, 'more file')}`] : []),
      ...(filesUnknown ? ['Files may have changed that the Host did not see.'] : []),
    ],
    commands: [
      ...(moreCommands ? [`${counted(moreCommands, 'earlier command')} not listed`] : []),
      ...commands.map(
        (it) => (it.actorPath ? `${it.actorPath}: ` : '') + describeCommand(it, limits.receiptCommandLength),
      ),
    ],
  };
}

/** The last run of each check; or, with none, the last command. */
function worthTelling(commands: ReceiptCommand[]): ReceiptCommand[] {
  const checks = new Set(latestChecks(commands));
  if (checks.size === 0) return commands.filter((it) => isOpenEnded(it) || it === commands.at(-1));
  return commands.filter((it) => checks.has(it) || isOpenEnded(it));
}

/** The Run's own checks lead. Then failures, what is not known and the latest passes, in the order that they ran. */
function mostTelling(commands: ReceiptCommand[]): ReceiptCommand[] {
  const rank = (it: ReceiptCommand): number =>
    (it.required ? 3 : 0) + (isFailure(it) ? 2 : Number(it.exitCode === null || !!it.masked));
  const all = worthTelling(commands);
  const kept = all.toSorted((a, b) => rank(a) - rank(b)).slice(-limits.receiptLineCommands);
  return all.filter((it) => kept.includes(it)).sort((a, b) => Number(!a.required) - Number(!b.required));
}

function isOpenEnded({ ending }: ReceiptCommand): boolean {
  return ending === 'running' || ending === 'unknown';
}

function describeCommand(it: ReceiptCommand, length: number): string {
  const { command, workdir, check, ending, stale, mayBeStale } = it;
  const said = `${quoted(command, length)}${workdir ? ` in ${quoted(workdir, length)}` : ''} ${outcomeOf(it)}`;
  // It matters only of a verdict on the files.
  if (!check || (ending && !ending.startsWith('reported'))) return said;
  if (stale) return `${said}${it.masked || ending ? ',' : ''} before the last edit`;
  return mayBeStale ? `${said}, but files may have changed since` : said;
}

function outcomeOf({ exitCode, ending, check, masked }: ReceiptCommand): string {
  if (ending) return endings[ending];
  if (!check) return exitCode === 0 ? 'ran' : `exited ${exitCode}`;
  if (masked) return exitCode === 0 ? 'exited 0, which may hide a failure' : `exited ${exitCode}`;
  return exitCode === 0 ? 'passed' : `failed (exit ${exitCode})`;
}

const endings: Record<NonNullable<ReceiptCommand['ending']>, string> = {
  timed_out: 'timed out',
  stopped: 'was stopped',
  killed: 'was killed',
  running: 'was still running',
  unknown: 'has an unknown outcome',
  reported_done: 'ran, says the outside agent',
  reported_failed: 'failed, says the outside agent',
};

/** The model wrote it, so anything but plain words is quoted, and can't pass for the Host's own. */
function quoted(text: string, length: number): string {
  const line = text.trim().replace(/\s+/g, (space) => (/[\r\n]/.test(space) ? ' ↵ ' : ' '));
  const shown = headAndTailOfLine(line, length);
  const isPlain = /^[\w ./:=@+-]+$/.test(shown) && !/ (passed|ran|changed)\b/.test(shown);
  return isPlain ? shown : `“${shown.replace(/[“”]/g, '"').replaceAll('·', '.')}”`;
}
