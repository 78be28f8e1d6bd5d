import { type ReactNode, useCallback } from 'react';
import type { Note, Proposal } from '../../contract/methods/memory.ts';
import { Fold } from '../session/text/fold.tsx';
import { visible } from '../session/text/visible.ts';
import { usePreference } from '../shell/preferences.ts';
import { Problem } from '../shell/problems.tsx';
import { useRead } from '../ui/use-read.ts';
import { Act, Ask } from './actions.tsx';
import { Origin } from './origin.tsx';
import { type Page, usePage, usePageRead, usePolling } from './page.ts';
import { Card, Group, Line, WholeText } from './parts.tsx';

const readNotes = ({ client, projectId }: Page) => client.memory.list(projectId);
const readProposals = ({ client, projectId }: Page) => client.memory.listProposals(projectId);

export function Memory(): ReactNode {
  const notes = usePageRead(readNotes);
  const proposals = usePageRead(readProposals);
  usePolling();
  return (
    <>
      <Group
        title="Proposals"
        about="What the model wants remembered. None of it is in use until you approve it."
        error={proposals.error}
        empty={proposals.value?.length === 0 && 'No proposal waits for you.'}
      >
        {proposals.value?.map((proposal) => (
          <ProposalCard key={proposal.fingerprint} {...proposal} />
        ))}
      </Group>
      <Group
        title="Notes"
        about="The first line of each joins the prompt of every turn here. The model reads the rest when it needs to."
        error={notes.error}
      >
        <NewNote />
        {notes.value?.map((note) => (
          <NoteCard key={note.noteId} {...note} />
        ))}
      </Group>
    </>
  );
}

function ProposalCard({ fingerprint, text, sessionId, createdAt }: Proposal): ReactNode {
  const { client, projectId } = usePage();
  return (
    <article className="project-card">
      <WholeText text={text} />
      <footer className="project-row">
        <Origin sessionId={sessionId} at={createdAt} />
        <Act label="Reject" intent={() => client.memory.rejectProposal(projectId, fingerprint)} />
        <Act
          label="Approve"
          className="primary"
          intent={() => client.memory.approveProposal(projectId, fingerprint)}
        />
      </footer>
    </article>
  );
}

/** Its draft is the browser's, and so outlasts a reload. */
function NewNote(): ReactNode {
  const { client, projectId } = usePage();
  const [text, setText] = usePreference(`note.${projectId}`);
  return (
    <div className="project-row project-new">
      <textarea
        aria-label="New note"
        placeholder="Something that the model should know here"
        rows={2}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <Act
        label="Add note"
        disabled={!text.trim()}
        intent={() => client.memory.remember(projectId, { text }).then(() => setText(''))}
      />
    </div>
  );
}

function NoteCard({ noteId, title, path, problem, updatedAt }: Note): ReactNode {
  const { client, projectId } = usePage();
  const forget = (
    <Ask
      label="Forget"
      title="Forget this note?"
      isDangerous
      intent={() => client.memory.forget(projectId, noteId)}
    >
      <p>The file of “{visible(title || noteId)}” is deleted.</p>
    </Ask>
  );
  return (
    <Card title={title || noteId} state={problem && 'broken'} actions={forget}>
      <Line kind="fault" text={problem} />
      {problem ? (
        <Line kind="code" text={path} />
      ) : (
        <Fold className="project-fold" summary="Whole note">
          <NoteText key={updatedAt} noteId={noteId} />
          <Line kind="code" text={path} />
        </Fold>
      )}
    </Card>
  );
}

function NoteText({ noteId }: { noteId: string }): ReactNode {
  const { client, projectId } = usePage();
  const { value, error } = useRead(
    useCallback(() => client.memory.read(projectId, noteId), [client, projectId, noteId]),
  );
  return value ? <WholeText text={value.text} /> : <Problem error={error} />;
}
