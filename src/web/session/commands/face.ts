// The web UI's side of the slash commands, which are in `client/commands/`. It is loaded at the first `/`.
import { createElement } from 'react';
import { type Callable, readCallables, type SlashLine } from '../../../client/callable.ts';
import type { WebFace } from '../../../client/commands/face.ts';
import { plainReport } from '../../../client/commands/reports.ts';
import { chooseRewind } from '../../../client/commands/sessions.ts';
import { builtInsOf, findCommand, runCommand, type SlashCommand } from '../../../client/commands/table.ts';
import { fileIn, showDiff } from '../../../client/commands/undo.ts';
import { refuseUnknown } from '../../../client/commands/unknown.ts';
import { workflowLine, workflows } from '../../../client/commands/workflows.ts';
import type { ProductClient } from '../../../client/index.ts';
import { plainWords } from '../../../client/plain-words.ts';
import { type OutgoingMessage, undelivered } from '../../../client/sending.ts';
import type { View } from '../../../contract/index.ts';
import { openStart } from '../../shell/route.ts';
import { draftOf } from '../editor/draft.ts';
import type { Pane } from '../pane.ts';
import { offerRedo, offerRewind, offerUndo } from '../transcript/moves.ts';
import { CommandCard } from './command-card.tsx';
import { type CommandOutput, MenuClosed, outputOf } from './output.ts';

/** All that `/` may call, by name, with a line for each of the Project's workflows. */
export async function readCompletions(
  client: ProductClient,
  projectId: string,
): Promise<(Callable & { isBuiltIn?: boolean })[]> {
  const [own, catalog] = await Promise.all([
    readCallables(client, projectId),
    client.catalog.workflows({ projectId }),
  ]);
  const builtIns = builtInsOf('web', own);
  const slash = builtIns.some(({ name }) => name === '/workflows') ? '/' : '';
  const starts = catalog.workflows.map(({ name, description = '', args }) => ({
    name: slash + workflowLine(name),
    description,
    argumentHint: args.map((it) => (it.default === undefined ? `${it.name}=…` : `[${it.name}=…]`)).join(' '),
  }));
  return [...own, ...[...builtIns, ...starts].map((it) => ({ ...it, isBuiltIn: true }))].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
}

/** The built-in command that a line means, if any. It throws where nothing has that name. */
export async function commandIn(
  { client, branch }: Pane,
  line: SlashLine,
): Promise<SlashCommand | undefined> {
  const { projectId } = (branch.getSnapshot().view as View).session;
  const command = await findCommand(line, () => readCallables(client, projectId));
  if (!command) await refuseUnknown(client, projectId, line, 'web');
  return command;
}

/** If it fails, the line goes back to the editor, and keeps its id for another try. */
export async function runInPane(
  pane: Pane,
  command: SlashCommand,
  argument: string,
  message: OutgoingMessage,
): Promise<void> {
  const output = outputOf(pane);
  output.clear();
  pane.showCommandCard(createElement(CommandCard, { output }));
  let isPutBack = false;
  const face = webFace(pane, output, message.inputId, (text) => {
    isPutBack = true;
    pane.draft.putBack(text, []);
  });
  try {
    await runCommand(command, face, argument);
  } catch (error) {
    if (error instanceof MenuClosed) return;
    if (!isPutBack) face.putBack(message.text);
    const { reason, returned } = undelivered(message, error);
    pane.draft.change({ returned });
    throw new Error(reason);
  } finally {
    output.setProgress('');
  }
}

function webFace(pane: Pane, output: CommandOutput, requestId: string, putBack: WebFace['putBack']): WebFace {
  const { client, sessionId, branch } = pane;
  const view = (): View => branch.getSnapshot().view as View;
  const face: WebFace = {
    kind: 'web',
    client,
    sessionId,
    requestId,
    view,
    until: (holds) =>
      new Promise<void>((resolve) => {
        const stop = branch.subscribe(check);
        function check(): void {
          if (!holds(view())) return;
          stop();
          resolve();
        }
        check();
      }),
    say: (text) => output.add({ title: plainWords(text, 'web'), text: '' }),
    show: (report) => output.add(plainReport(report)),
    showProgress: (text) => output.setProgress(text),
    cancellable: (text, work) => output.waitFor(text, work),
    async copy(text) {
      try {
        await navigator.clipboard.writeText(text);
        return 'copied';
      } catch {
        throw new Error('Nothing was copied: the browser does not let this page use the clipboard.');
      }
    },
    choose: (menu) => output.chooseOne(menu),
    chooseSome: (menu) => output.choose(menu, true),
    askText: (title) =>
      output.chooseOne({ title, choices: [], typed: (text) => ({ value: text, label: text }) }),
    putBack,
    async openSession(id, { draft } = {}) {
      if (draft) draftOf(client.connectionIdentity.deviceId, id).putBack(draft, []);
      pane.openSession(id);
    },
    openInbox: async () => openStart(),
    openAgent: async (agent) => pane.openSession(agent.sessionId),
    overrides: {
      diff: (file) => (file ? showDiff(face, file) : pane.openPanel('Changes')),
      undo: (file) => offerUndo(pane, fileIn(file)),
      redo: (file) => offerRedo(pane, fileIn(file)),
      rewind: async () => offerRewind(pane, (await chooseRewind(face)).input),
      branches: () => pane.openPanel('Branches'),
      agents: () => pane.openPanel('Agents'),
      async workflows(line) {
        if (line) await workflows(face, line);
        pane.openPanel('Workflows');
      },
    },
  };
  return face;
}
