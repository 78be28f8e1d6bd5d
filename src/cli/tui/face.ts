// The terminal UI's side of the slash commands, which are in `client/commands/`.

import { resolve } from 'node:path';
import { type Callable, usageOf } from '../../client/callable.ts';
import { showTable, type TerminalFace } from '../../client/commands/face.ts';
import type { CommandReport } from '../../client/commands/reports.ts';
import { builtInsOf, showHelp } from '../../client/commands/table.ts';
import { newId } from '../../client/new-id.ts';
import { relocationReport } from '../../client/wording.ts';
import { directoryHere, withClient } from '../connect.ts';
import { forScreen } from '../hosting/hint.ts';
import { safeLine } from '../output.ts';
import type { App } from './app.ts';
import { copyText } from './copying.ts';
import { workflowReport } from './draw/agents.ts';
import { changeDiffs, changeList, restoreLines } from './draw/changes.ts';
import { markdownToCopy } from './draw/markdown.ts';
import { colors, hang, marked, plain, section, uncut, wrap } from './draw/text.ts';
import type { Suggestion } from './editor/completion.ts';
import { keyRows } from './keymap.ts';

const { bold, cyan, red, yellow } = colors;

export function terminalFace(app: App): TerminalFace {
  const { client, shown } = app;
  const face: TerminalFace = {
    kind: 'terminal',
    client,
    sessionId: shown.id,
    requestId: newId(),
    rights: app.outgoing.rights,
    view: () => shown.view,
    until: (holds) => shown.until(holds),
    say: (text) => app.say(forScreen(text)),
    show(report) {
      // An agent may end while its own transcript is on the screen, and that already has its reply.
      const { scrollback } = report.type === 'agent_reply' ? shown : app.onScreen;
      scrollback.add((width, unfolded) => ['', ...reportLines(report, width, unfolded)]);
    },
    showProgress(text) {
      app.hint = text;
    },
    cancellable: (text, work) => app.waitFor(text, work),
    copy: copyText,
    choose: (menu) => app.pick(menu),
    chooseSome: (menu) => app.pickSome({ ...menu, multiple: true }),
    askText: (title) => app.pick({ title, choices: [], typed: (text) => ({ value: text, label: text }) }),
    putBack: (text) => app.editor.restore(text),
    async openSession(sessionId, { isNew, draft } = {}) {
      await app.open(sessionId, { isNew });
      if (draft) app.editor.restore(draft);
    },
    openInbox: async () => (await import('./inbox.ts')).openInbox(app),
    openAgent: (agent) => app.visitAgent(agent),
    leave: (way) => app.leave(way),
    // The App's own client finds a Host as soon as one runs, but never starts it.
    startHost: () =>
      withClient({ ...app.options, prompts: 'never' }, async () => app.say('The Host is running.')),
    relocateProject: (folder) => relocate(app, folder),
    overrides: {
      async help() {
        await app.readCallables();
        showHelp(face, app.callables);
        showTable(face, 'Keys', keyRows());
      },
    },
  };
  return face;
}

/** A whole name comes first, so that `/mode` never completes to `/model`. */
export function completeCommand(prefix: string, own: Callable[]): Suggestion[] {
  const typed = prefix.toLowerCase();
  const isWhole = (value: string): boolean => value.toLowerCase() === typed;
  return [
    ...builtInsOf('terminal', own).map(({ name, description }) => ({
      value: `/${name}`,
      label: `/${name}`,
      hint: description,
    })),
    ...own.map((it) => ({
      value: `/${it.name}`,
      label: usageOf(it),
      hint: it.description,
      isUnfinished: Boolean(it.argumentHint) && !isWhole(`/${it.name}`),
    })),
  ]
    .filter(({ value }) => value.toLowerCase().startsWith(typed))
    .sort((a, b) => Number(isWhole(b.value)) - Number(isWhole(a.value)));
}

function reportLines(report: CommandReport, width: number, unfolded: boolean): string[] {
  switch (report.type) {
    case 'table':
      return section(report.title, report.rows, width);
    case 'verbatim': {
      const title = wrap(bold(safeLine(report.title)), width - 2);
      return hang(
        yellow('┃ '),
        [...title, '', ...wrap(plain(report.text.trimEnd()), width - 2)],
        yellow('┃ '),
      );
    }
    case 'address':
      return [...wrap(bold(safeLine(report.title)), width), ...plain(report.text).split('\n').map(uncut)];
    case 'problems':
      return [
        ...report.errors.flatMap((text) => marked(red('✗'), text, width)),
        ...report.warnings.flatMap((text) => marked(yellow('!'), text, width)),
      ];
    case 'agent_reply':
      return [
        ...marked(cyan('»'), forScreen(report.title), width, cyan),
        ...hang('  ', report.text ? markdownToCopy(report.text, width - 2) : []),
      ];
    case 'changes': {
      const { changes, isOneFile } = report;
      const diffs = changeDiffs(changes, width, isOneFile);
      // The list comes last, since the end is what stays on the screen.
      return isOneFile
        ? diffs
        : [...diffs, ...(diffs.length > 0 ? [''] : []), ...changeList(changes, width, unfolded)];
    }
    case 'restore':
      return restoreLines(report, width, unfolded);
    case 'workflow':
      return workflowReport(report.workflow, width);
  }
}

/** Moves this Session's Project if its folder is gone. Otherwise it offers to move another that is gone to here. */
async function relocate(app: App, typed: string): Promise<void> {
  const { client } = app;
  const projects = await client.projects.list();
  const own = projects.find(({ projectId }) => projectId === app.projectId);
  const gone = own?.isGone ? [own] : projects.filter(({ isGone }) => isGone);
  if (gone.length === 0) throw new Error("No Project's folder is gone.");

  const { path: home } = await client.projects.listDirectories();
  const given = typed.replace(/^~(?=\/|$)/, () => home);
  // A terminal's own directory follows a move, unless it was to another disk.
  const here = await directoryHere(client, app.options).catch(() => undefined);
  const workDir = given ? resolve(here ?? home, given) : own?.isGone ? here : own?.workDir;
  if (!workDir) throw new Error('Say where it is now: /relocate FOLDER');
  const projectId = await app.pick({
    title: `Which Project is now at ${workDir}? For another place, use /relocate FOLDER`,
    choices: gone.map((project) => ({ value: project.projectId, label: project.workDir })),
  });
  app.say(relocationReport(await client.projects.relocate(projectId, workDir)).join('\n'));
}
