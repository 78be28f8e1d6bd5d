import type { Note, Proposal } from '../../contract/methods/memory.ts';
import { oneLine } from '../../contract/text.ts';
import { type Face, keepOnFailure, leaveIt, offer, projectOf, showWhole } from './face.ts';

export async function memory(face: Face): Promise<void> {
  const { client } = face;
  const projectId = projectOf(face);
  const [proposals, notes] = await Promise.all([
    client.memory.listProposals(projectId),
    client.memory.list(projectId),
  ]);
  if (proposals.length + notes.length === 0) return face.say('There are no notes. /remember writes one.');
  await offer(face, "The Project's memory", [
    ...proposals.map((proposal) => ({
      label: oneLine(proposal.text, 200),
      hint: 'proposed',
      run: () => judge(face, proposal),
    })),
    ...notes.map((note) => ({
      label: note.title || note.noteId,
      hint: note.problem ? 'left out' : 'note',
      run: () => show(face, note),
    })),
  ]);
}

export async function remember(face: Face, given: string): Promise<void> {
  const text = given || (await face.askText('What should every turn in this Project know?'));
  sayKept(
    face,
    await keepOnFailure(face, `/remember ${text}`, face.client.memory.remember(projectOf(face), { text })),
  );
}

function judge(face: Face, { fingerprint, text }: Proposal): Promise<void> {
  const memory = face.client.memory.forProject(projectOf(face));
  showWhole(face, 'The model proposes this note', text);
  return offer(face, 'Should every turn in this Project be told it?', [
    leaveIt,
    { label: 'Approve', run: async () => sayKept(face, await memory.approveProposal(fingerprint)) },
    { label: 'Reject', run: () => memory.rejectProposal(fingerprint).then(() => face.say('Rejected.')) },
  ]);
}

async function show(face: Face, { noteId, path, problem }: Note): Promise<void> {
  const memory = face.client.memory.forProject(projectOf(face));
  showWhole(face, path, problem ? `Left out: ${problem}` : (await memory.read(noteId)).text);
  await offer(face, 'This note', [
    leaveIt,
    {
      label: 'Forget it',
      hint: 'deletes its file',
      run: () => memory.forget(noteId).then(() => face.say('Forgotten.')),
    },
  ]);
}

function sayKept(face: Face, { title }: Note): void {
  face.say(`Remembered from the next turn on: ${title}`);
}
