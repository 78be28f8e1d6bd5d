// `troupe sessions changes`, `undo` and `redo`.
import { posix } from 'node:path';
import type { ProductClient } from '../../client/node.ts';
import { commitsTitle, folderOf, ownTitle } from '../../client/undo/changes.ts';
import {
  type Restore,
  redoFiles,
  redoTurn,
  requireIdle,
  type SessionHandle,
  undoFiles,
  undoTurn,
} from '../../client/undo/restores.ts';
import { commitLine, madeBy, shownPath, unsurePaths } from '../../client/undo/wording.ts';
import type { SessionChanges } from '../../contract/changes.ts';
import { withoutHeader } from '../../contract/diffs.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { paintFile, paintReport, type ShownReport } from '../changes.ts';
import { type CommonOptions, projectHere, withClient } from '../connect.ts';
import { Interrupted, usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { type Colors, colorsFor, note, paintDiff, safe, safeLine, write, writeJson } from '../output.ts';
import { wholeId } from '../session-id.ts';
import { keyboard } from '../terminal.ts';

interface RestoreOptions extends CommonOptions {
  dryRun?: boolean;
  yes?: boolean;
  choose?: string[];
}

export function changes(
  options: CommonOptions & { run?: string; diff?: boolean },
  id: string | undefined,
  path: string | undefined,
): Promise<void> {
  return withClient(options, async (client) => {
    const { sessionId } = await handleFor(client, options, id);
    const found = await client.sessions.changes(sessionId, { runId: options.run, path });
    if (options.json) return void (await writeJson({ sessionId, ...found }));
    if (path !== undefined && found.files.length + found.undone.length === 0)
      return note(safeLine(`The Session has no change in ${path}.`));
    await write(`${changeLines(found, options.diff === true || path !== undefined).join('\n')}\n`);
    if (found.files.length > 0) note(safeLine(`To undo a file: ${hint(`sessions undo ${sessionId} FILE`)}`));
  });
}

export function undo(options: RestoreOptions, id: string | undefined, paths: string[]): Promise<void> {
  return restoreBy(options, id, (handle) => (paths.length > 0 ? undoFiles(handle, paths) : undoTurn(handle)));
}

export function redo(options: RestoreOptions, id: string | undefined, paths: string[]): Promise<void> {
  return restoreBy(options, id, (handle) => (paths.length > 0 ? redoFiles(handle, paths) : redoTurn(handle)));
}

function restoreBy(
  options: RestoreOptions,
  id: string | undefined,
  find: (handle: SessionHandle) => Restore | Promise<Restore>,
): Promise<void> {
  return withClient(options, async (client) => {
    const handle = await handleFor(client, options, id);
    await requireIdle(handle);
    const [restore, folder] = await Promise.all([find(handle), folderOf(handle)]);
    const unsure = unsurePaths(await restore.preview());
    let chosen = (options.choose ?? []).map((path) => posix.resolve(folder, path));
    const stray = chosen.find((path) => !unsure.includes(path));
    if (stray)
      throw usageError(`--choose: ${shownPath(stray, folder)} is no unsure file. --dry-run lists those.`);
    for (const caution of (await restore.cautions?.()) ?? []) note(`warning: ${safeLine(caution)}`);
    if (!options.dryRun && !options.yes && !options.json && keyboard())
      chosen = await confirm(restore, folder, unsure, chosen);

    const when = options.dryRun ? 'preview' : 'result';
    const report = await (options.dryRun ? restore.preview(chosen) : restore.apply(chosen));
    if (options.json)
      return void (await writeJson({ sessionId: handle.sessionId, dryRun: when === 'preview', ...report }));
    await write(`${reportText(restore, { report, folder, when }, colorsFor(process.stdout))}\n`);
    if (options.dryRun) note('Nothing was changed: this is a dry run.');
    if (options.dryRun && unsurePaths(report).length > 0) note('--choose FILE takes an unsure file too.');
  });
}

/** Gives the unsure paths that are chosen by then. */
async function confirm(
  restore: Restore,
  folder: string,
  unsure: string[],
  given: string[],
): Promise<string[]> {
  const { choose, chooseSome } = await import('../prompts.ts');
  for (let chosen = given; ; ) {
    const report = await restore.preview(chosen);
    note(reportText(restore, { report, folder, when: 'preview' }, colorsFor(process.stderr)));
    const answer = await choose(restore.question, [
      { value: 'yes', label: `${restore.verb}, as shown` },
      ...(unsure.length > 0 ? [{ value: 'choose', label: 'Choose among the unsure files' }] : []),
      { value: 'no', label: 'Cancel' },
    ]);
    if (answer === 'yes') return chosen;
    if (answer === 'no') throw new Interrupted();
    const choices = unsure.map((path) => ({ value: path, label: shownPath(path, folder) }));
    chosen = await chooseSome('Undo which of them too?', choices);
  }
}

function reportText({ subject, done }: Restore, shown: ShownReport, colors: Colors): string {
  return [
    colors.dim(`> ${safeLine(subject)}`),
    ...(shown.when === 'result' ? [done] : []),
    ...paintReport(shown, colors, limits.printedFiles, ' (--json has all)'),
  ].join('\n');
}

function changeLines(found: SessionChanges, withDiffs: boolean): string[] {
  const colors = colorsFor(process.stdout);
  const { bold, dim, yellow } = colors;
  const list = (title: string, rows: string[]): string[] =>
    rows.length > 0 ? [bold(title), ...rows.map((row) => `  ${safe(row)}`)] : [];
  return [
    bold(ownTitle(found)),
    ...found.files.flatMap((file) => [
      `${withDiffs ? '\n' : '  '}${paintFile(file, colors)}  ${dim(safeLine(`by ${madeBy(file)}`))}`,
      ...(file.unsure ? [`    ${yellow(`Unsure: ${safeLine(file.unsure)}`)}`] : []),
      ...(withDiffs && file.diff ? paintDiff(withoutHeader(file.diff), colors) : []),
      ...(withDiffs && file.truncated ? [dim('… the rest is left out. Name this file alone for more.')] : []),
    ]),
    ...list(
      'Undone, until `sessions redo ID FILE` brings it back',
      found.undone.map((path) => shownPath(path)),
    ),
    ...list(commitsTitle(found), found.commits.map(commitLine)),
  ];
}

/** With no id, this directory's latest Session, as `--continue` takes it. */
async function handleFor(client: ProductClient, options: CommonOptions, id?: string): Promise<SessionHandle> {
  if (id !== undefined) return { client, sessionId: await wholeId(client, id) };
  const projectId = (await projectHere(client, options))?.projectId;
  const [latest] = projectId ? (await client.sessions.list({ projectId, limit: 1 })).sessions : [];
  if (latest) return { client, sessionId: latest.id };
  throw new TroupeError(
    'not_found',
    `This directory has no Session. Give an id from \`${hint('sessions list')}\`.`,
  );
}
