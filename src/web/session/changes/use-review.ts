import { useCallback, useDeferredValue, useMemo, useRef, useState } from 'react';
import { readAllChanges } from '../../../client/undo/changes.ts';
import { useRead } from '../../ui/use-read.ts';
import { usePane } from '../pane.ts';
import { type Review, type ReviewFile, reviewFile, reviewOf } from './files.ts';

interface Reading {
  review?: Review;
  error?: Error;
  /** Fetches more of a diff that was cut to share its answer with the others. */
  readMore(file: ReviewFile): Promise<void>;
}

/** Reads again whenever `step` changes. */
export function useReview(projectId: string, step: string): Reading {
  const pane = usePane();
  const last = useRef<Review>(undefined);
  const { value, error } = useRead(
    useCallback(async () => {
      last.current = await reviewOf(await readAllChanges(pane, projectId), last.current);
      return last.current;
    }, [pane, projectId, step]),
  );
  const [longer, setLonger] = useState(new Map<ReviewFile, ReviewFile>());
  const readMore = useCallback(
    async (file: ReviewFile) => {
      const [more] = (await pane.client.sessions.changes(pane.sessionId, { path: file.path })).files;
      // It may still be cut, but there is no more to ask for.
      if (more)
        setLonger((all) => new Map(all).set(file, { ...reviewFile(more, 'session'), truncated: false }));
    },
    [pane],
  );
  const review = useMemo(
    () => value && { ...value, own: value.own.map((file) => longer.get(file) ?? file) },
    [value, longer],
  );
  // Many files are then drawn between frames, and not in one long task.
  return { review: useDeferredValue(review), error, readMore };
}
