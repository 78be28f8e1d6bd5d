import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../../client/node.ts';
import { messageOf } from '../../contract/errors.ts';
import type { ExitReceipt } from '../../contract/exit.ts';
import { counted } from '../../contract/text.ts';
import { exitCodes } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { note, safe } from '../output.ts';
import { whereTheWorkIs } from '../worktree.ts';
import type { App, Way } from './app.ts';
import { keyFor } from './keymap.ts';

/** Says what became of the work, and how to come back. By now the terminal is the shell's again. */
export async function leave(app: App, way: Way): Promise<void> {
  const { shown, editor } = app;
  const tell = (text: string): void => note(safe(text));
  const isKept = (await app.drafts.close()) && shown.status !== 'closed';
  if (editor.unsent.trim())
    tell(
      isKept
        ? 'Your unsent draft is kept with the Session.'
        : `Your unsent draft:\n${editor.marks.expand(editor.unsent)}\n`,
    );

  // A Session is also `closed` when a reconnection is refused.
  const isCutOff = !app.client.connection.getSnapshot().matches('connected');
  if (way === 'quit') await quit(app, tell);
  else if (shown.status === 'interrupted' || isCutOff)
    tell('Detached. The Host is out of reach, so how its work stands is unknown.');
  else if (shown.view.interactions.length > 0) tell('Detached. The turn waits for your answer.');
  else tell(shown.view.session.status !== 'idle' ? 'Detached. The work goes on.' : 'Detached.');

  if ((shown.status === 'closed' && !isCutOff) || (await app.dropIfBlank(shown))) return;
  for (const line of whereTheWorkIs(shown.view.session)) tell(line);
  tell(`To come back:\n  ${hint(`--session ${shown.id}`)}`);
}

async function quit({ client, shown }: App, tell: (text: string) => void): Promise<void> {
  if (shown.view.activity.runId && shown.status === 'live') tell('Ending the work begun here…');
  try {
    const { cleanup, runIds, operationIds, withdrawnInputs, issues } = await requestExit(client);
    for (const { sessionId, inputId } of withdrawnInputs) {
      tell(`Withdrawn from the queue:\n${(await client.inputs.withdraw(sessionId, inputId)).text}\n`);
    }
    if (cleanup.state !== 'succeeded') {
      process.exitCode = cleanup.state === 'failed' ? exitCodes.failed : exitCodes.unknown;
      return tell(
        ['Quit, but the work was not seen to end, and may still be running.', ...issues].join('\n'),
      );
    }
    // A process may be a command, a job or an outside agent.
    const ended = [
      ...(runIds.length > 0 ? [counted(runIds.length, 'turn')] : []),
      ...(operationIds.length > 0 ? [counted(operationIds.length, 'process', 'processes')] : []),
    ];
    tell(ended.length > 0 ? `Quit. Ended ${ended.join(' and ')}.` : 'Quit. Nothing begun here was running.');
    const { runId } = shown.view.activity;
    if (runId && !runIds.includes(runId)) {
      tell(
        `This Session's turn was not begun in this window, and goes on. To stop it, come back and press ${keyFor('stop')}.`,
      );
    }
  } catch (error) {
    process.exitCode = exitCodes.unknown;
    tell(`Quit, but whether the work has ended is unknown. ${messageOf(error)}`);
  }
}

/** The receipt, once its cleanup is over. The Host bounds that, and a lost Host ends the wait. */
async function requestExit(client: ProductClient): Promise<ExitReceipt> {
  const lost = new Error('The Host is out of reach.');
  if (!client.connection.getSnapshot().matches('connected')) throw lost;
  const requestId = randomUUID();
  const loss = new Promise<never>((_, reject) => client.connection.subscribe(() => reject(lost)));
  const settle = async (): Promise<ExitReceipt> => {
    await client.lifecycle.requestExit({ requestId });
    const exit = await client.actors.exit(requestId);
    await new Promise<void>((resolve) => {
      const check = (): void => {
        if (!exit.getSnapshot().matches({ cleanup: 'pending' })) resolve();
      };
      exit.subscribe(check);
      check();
    });
    return client.lifecycle.readExit(requestId);
  };
  return Promise.race([loss, settle()]);
}
