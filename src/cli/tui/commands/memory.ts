import type { Note, Proposal } from '../../../contract/methods/memory.ts';
import { oneLine } from '../../../contract/text.ts';
import type { App } from '../app.ts';
import { askText, keeping, leaveIt, offer, printWhole } from './menus.ts';

export async function memory(app: App): Promise<void> {
  const { client, projectId } = app;
  const [proposals, notes] = await Promise.all([
    client.memory.listProposals(projectId),
    client.memory.list(projectId),
  ]);
  if (proposals.length + notes.length === 0) return app.say('There are no notes. /remember writes one.');
  await offer(app, "The Project's memory", [
    ...proposals.map((proposal) => ({
      label: oneLine(proposal.text, 200),
      hint: 'proposed',
      run: () => judge(app, proposal),
    })),
    ...notes.map((note) => ({
      label: note.title || note.noteId,
      hint: note.problem ? 'left out' : 'note',
      run: () => show(app, note),
    })),
  ]);
}

export async function remember(app: App, given: string): Promise<void> {
  const text = given || (await askText(app, 'What should every Run in this Project know?'));
  sayKept(app, await keeping(app, `/remember ${text}`, app.client.memory.remember(app.projectId, { text })));
}

function judge(app: App, { fingerprint, text }: Proposal): Promise<void> {
  const memory = app.client.memory.forProject(app.projectId);
  printWhole(app, 'The model proposes this note', text);
  return offer(app, 'Should every Run in this Project be told it?', [
    leaveIt,
    { label: 'Approve', run: async () => sayKept(app, await memory.approveProposal(fingerprint)) },
    { label: 'Reject', run: () => memory.rejectProposal(fingerprint).then(() => app.say('Rejected.')) },
  ]);
}

async function show(app: App, { noteId, path, problem }: Note): Promise<void> {
  const memory = app.client.memory.forProject(app.projectId);
  printWhole(app, path, problem ? `Left out: ${problem}` : (await memory.read(noteId)).text);
  await offer(app, 'This note', [
    leaveIt,
    {
      label: 'Forget it',
      hint: 'deletes its file',
      run: () => memory.forget(noteId).then(() => app.say('Forgotten.')),
    },
  ]);
}

function sayKept(app: App, { title }: Note): void {
  app.say(`Remembered from the next Run on: ${title}`);
}
