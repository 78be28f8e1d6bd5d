import { type ReactNode, useCallback, useState } from 'react';
import { commandNamed } from '../../client/commands/table.ts';
import { lessonWarning } from '../../client/lesson-warning.ts';
import type { Lesson, LessonSummary } from '../../contract/lesson.ts';
import { lessonMachine } from '../../machines/lesson.ts';
import { Fold } from '../session/text/fold.tsx';
import { Problem } from '../shell/problems.tsx';
import { Act, Ask } from './actions.tsx';
import { ChartFold } from './chart-fold.tsx';
import { Origin } from './origin.tsx';
import { type Page, usePage, usePageRead } from './page.ts';
import { Card, Line, WholeText } from './parts.tsx';

/** `isForemost`: it is the newest that waits for a person. */
export function LessonCard({
  lesson,
  isForemost,
}: {
  lesson: LessonSummary;
  isForemost: boolean;
}): ReactNode {
  const { lessonId, draft, state, error, hiddenBy } = lesson;
  // It must not fold up under the hand that decides on it.
  const [startsOpen, setStartsOpen] = useState(state === 'drafting');
  if (isForemost && !startsOpen) setStartsOpen(true);
  return (
    <Card
      title={draft?.name ?? 'A lesson'}
      state={hiddenBy ? 'hidden' : state}
      tags={[state === 'ready' && 'waits for you']}
    >
      <Line text={draft?.description} />
      <Line kind="fault" text={error} />
      <Line kind="warning" text={lessonWarning(lesson, commandNamed)} />
      <Fold className="project-fold" summary={draft ? 'Read and decide' : 'Details'} startsOpen={startsOpen}>
        <Details lessonId={lessonId} />
      </Fold>
    </Card>
  );
}

function Details({ lessonId }: { lessonId: string }): ReactNode {
  const { value: lesson, error } = usePageRead(
    useCallback(({ client }: Page) => client.learning.get(lessonId), [lessonId]),
  );
  if (!lesson) return <Problem error={error} />;
  const { draft, path, sessionId, createdAt, state, statePath, transitions } = lesson;
  return (
    <>
      {draft && <WholeText text={draft.text} />}
      <Line kind="code" text={path} />
      <footer className="project-row">
        <Origin sessionId={sessionId} at={createdAt} />
        <Decisions {...lesson} />
      </footer>
      <ChartFold machine="lesson" state={state} statePath={statePath} steps={transitions} />
    </>
  );
}

/** Those that the lesson's own machine would take now. */
function Decisions(lesson: Lesson): ReactNode {
  const { learning } = usePage().client;
  const { lessonId, state, statePath, draft } = lesson;
  const inner = statePath.split('.')[1];
  const now = lessonMachine.resolveState({ value: inner ? { [state]: inner } : state, context: lesson });
  const fingerprint = draft?.fingerprint ?? '';
  return (
    <>
      {now.can({ type: 'lesson.rejected' }) && (
        <Ask label="Reject" title="Reject this lesson?" isDangerous intent={() => learning.reject(lessonId)}>
          <p>A rejected lesson can never be trusted.</p>
        </Ask>
      )}
      {now.can({ type: 'lesson.rolledBack' }) && (
        <Act
          label="Roll back"
          title="Undo the last step forward"
          intent={() => learning.rollback(lessonId)}
        />
      )}
      {now.can({ type: 'lesson.disabled' }) && (
        <Act label="Disable" intent={() => learning.disable(lessonId)} />
      )}
      {now.can({ type: 'lesson.promoted' }) && (
        <Act label="Promote to all Projects" intent={() => learning.promote(lessonId)} />
      )}
      {now.can({ type: 'lesson.trusted', fingerprint }) && (
        <Act
          label="Trust"
          className="primary"
          title="Make it a skill of this Project"
          intent={() => learning.trust(lessonId, { fingerprint })}
        />
      )}
    </>
  );
}
