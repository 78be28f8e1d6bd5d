// What a command can show beyond a sentence. The terminal UI draws each kind, and the others use `plainReport`.
import type { RestoreReport } from '../../contract/changes.ts';
import { withoutHeader } from '../../contract/diffs.ts';
import { limits } from '../../contract/limits.ts';
import type { Workflow } from '../../contract/workflow.ts';
import { type AllChanges, commitsTitle, othersTitle, ownTitle } from '../undo/changes.ts';
import {
  commitLine,
  firstOf,
  groupsOf,
  headingOf,
  madeBy,
  noFileChanges,
  shownPath,
} from '../undo/wording.ts';
import { progressOf } from '../wording.ts';

export type CommandReport =
  /** Names beside their meanings. */
  | { type: 'table'; title: string; rows: [string, string][] }
  /** Text that a person is to judge. It is never drawn as Markdown, which would hide some of it. */
  | { type: 'verbatim'; title: string; text: string }
  /** A web address that a person is to copy, so nothing is drawn beside it. */
  | { type: 'address'; title: string; text: string }
  | { type: 'problems'; errors: string[]; warnings: string[] }
  /** How an agent's turn ended, and its reply in Markdown. */
  | { type: 'agent_reply'; title: string; text: string }
  | { type: 'changes'; changes: AllChanges; isOneFile: boolean }
  | { type: 'restore'; title: string; report: RestoreReport; folder: string; when: 'preview' | 'result' }
  | { type: 'workflow'; workflow: Workflow };

/** A title, over text that is to be shown as it is. */
export function plainReport(report: CommandReport): { title: string; text: string } {
  switch (report.type) {
    case 'table':
      return { title: report.title, text: tableText(report.rows) };
    case 'verbatim':
    case 'address':
    case 'agent_reply':
      return report;
    case 'problems':
      return { title: 'Problems', text: [...report.errors, ...report.warnings].join('\n') };
    case 'changes':
      return { title: ownTitle(report.changes.own), text: changesText(report.changes, report.isOneFile) };
    case 'restore': {
      const lines = groupsOf(report.report, report.folder, report.when).flatMap((group) => [
        headingOf(group),
        ...firstOf(group.lines, limits.diffFiles).map((line) => `  ${line}`),
      ]);
      return { title: report.title, text: lines.join('\n') || noFileChanges[report.when] };
    }
    case 'workflow': {
      const { workflow } = report;
      const rows = workflow.steps.map(({ id, state, output = '', error }): [string, string] => {
        const given = typeof output === 'string' ? output : JSON.stringify(output, null, 2);
        return [id, [state, given, error].filter(Boolean).join('\n')];
      });
      return { title: `Workflow ${workflow.name}: ${progressOf(workflow)}`, text: tableText(rows) };
    }
  }
}

function tableText(rows: [string, string][]): string {
  const width = Math.max(0, ...rows.map(([name]) => name.length)) + 2;
  const indent = `\n${' '.repeat(width)}`;
  return rows.map(([name, meaning]) => name.padEnd(width) + meaning.replaceAll('\n', indent)).join('\n');
}

function changesText({ own, others, othersNote }: AllChanges, isOneFile: boolean): string {
  const most = isOneFile ? limits.redrawLines : limits.diffFileLines;
  const describe = (files: { status: string; path: string; diff: string; note?: string }[]): string[] =>
    firstOf(
      files.map(({ status, path, diff, note = '' }) => {
        const lines = firstOf(withoutHeader(diff).trimEnd().split('\n'), most, ' lines');
        return [`${status} ${shownPath(path)}${note}`, ...lines].join('\n');
      }),
      limits.diffFiles,
    );
  return [
    ...describe(
      own.files.map((file) => ({ ...file, note: `, by ${madeBy(file)}${file.unsure ? ' (unsure)' : ''}` })),
    ),
    own.undone.length > 0 && `Undone: ${own.undone.map((path) => shownPath(path)).join(', ')}`,
    own.commits.length > 0 && [commitsTitle(own), ...own.commits.map(commitLine)].join('\n'),
    !isOneFile && (others.length > 0 || !othersNote) && othersTitle(others),
    ...describe(others),
    othersNote,
  ]
    .filter(Boolean)
    .join('\n\n');
}
