import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { newId } from '../../client/new-id.ts';
import { limits } from '../../contract/limits.ts';
import { useDevice } from '../shell/device-context.tsx';
import { readSessions, titleOf } from '../shell/lists.ts';
import { Problem } from '../shell/problems.tsx';
import { useRead } from '../ui/use-read.ts';
import { Ask } from './actions.tsx';
import { LessonCard } from './lesson.tsx';
import { type Page, usePage, usePageRead } from './page.ts';
import { Group } from './parts.tsx';

const readLessons = async ({ client, projectId }: Page) =>
  (await client.learning.list({ projectId })).reverse();

export function Lessons(): ReactNode {
  const { client, refresh } = usePage();
  const { value: lessons, error } = usePageRead(readLessons);
  const [lost, setLost] = useState<unknown>();
  useEffect(() => {
    const { ready, close } = client.learning.subscribe(refresh, { onError: setLost });
    ready.then(refresh, setLost);
    return close;
  }, [client, refresh]);

  const review = (
    <Ask
      label="Draft a lesson"
      title="Draft a lesson from a Session"
      verb="Draft"
      intent={(field) => client.learning.review({ sessionId: field('session'), requestId: newId() })}
    >
      <SessionChoice />
    </Ask>
  );
  const foremost = lessons?.find(({ state }) => state === 'ready');
  return (
    <Group
      title="Lessons"
      about="Skills that the model drafted from a Session. None is used until you have read it and trusted it."
      actions={review}
      error={error}
      empty={lessons?.length === 0 && 'No lessons.'}
    >
      <Problem error={lost} />
      {lessons?.map((lesson) => (
        <LessonCard key={lesson.lessonId} lesson={lesson} isForemost={lesson === foremost} />
      ))}
    </Group>
  );
}

function SessionChoice(): ReactNode {
  const device = useDevice();
  const { projectId } = usePage();
  const { value, error } = useRead(
    useCallback(() => readSessions(device, { projectId }, limits.pageRecords), [device, projectId]),
  );
  return (
    <label>
      Session
      <select name="session" required>
        {value?.sessions.map((session) => (
          <option key={session.id} value={session.id}>
            {titleOf(session)}
          </option>
        ))}
      </select>
      <small className="muted">The model reads that Session once more, which may cost money.</small>
      <Problem error={error} />
    </label>
  );
}
