import { z } from 'zod';
import { id, time } from '../common.ts';
import { nothing, read, write } from './declare.ts';

const note = z.object({
  /** Its file's name, without `.md`. */
  noteId: id,
  /** Its first line, as it joins the prompt. */
  title: z.string(),
  /** On the Host's machine, where a person may edit it. */
  path: z.string(),
  updatedAt: time,
  /** Why the model is not shown it. */
  problem: z.string().optional(),
});
export type Note = z.infer<typeof note>;

const proposal = z.object({
  /** Made from its Project and its text, so that it names what a person saw and nothing else. */
  fingerprint: id,
  text: z.string(),
  /** Where it was proposed. */
  sessionId: id,
  createdAt: time,
});
export type Proposal = z.infer<typeof proposal>;

const noteText = z.string().regex(/\S/, 'A note needs some text');

const ofProject = { args: ['projectId'], params: { projectId: id } } as const;
const ofNote = { args: ['projectId', 'noteId'], params: { projectId: id, noteId: id } } as const;
const ofProposal = {
  args: ['projectId', 'fingerprint'],
  params: { projectId: id, fingerprint: id },
} as const;

export const memoryMethods = {
  'memory.list': read({
    doc: "A Project's notes, in the prompt's order. `memory.forProject(projectId)` has these methods with the id filled in.",
    ...ofProject,
    result: z.array(note),
  }),
  'memory.read': read({ doc: 'A whole note.', ...ofNote, result: note.extend({ text: z.string() }) }),
  'memory.remember': write({
    doc: "Writes a note, which counts from the Project's next Run. The same text gives the same note.",
    args: ofProject.args,
    params: { projectId: id, text: noteText },
    result: note,
  }),
  'memory.forget': write({ doc: "Deletes a note's file.", ...ofNote, result: nothing }),
  'memory.listProposals': read({
    doc: 'What the model wants remembered, oldest first. None of it is in use.',
    ...ofProject,
    result: z.array(proposal),
  }),
  'memory.approveProposal': write({ doc: 'Makes a note of a proposal.', ...ofProposal, result: note }),
  'memory.rejectProposal': write({ doc: 'Deletes a proposal.', ...ofProposal, result: nothing }),
};
