import { useEffect, useRef, useState } from 'react';
import type { Result } from '../../../contract/index.ts';
import { usePane } from '../pane.ts';

type Found = Result<'projects.findFiles'> & { mention: string };

const nothing: Found = { mention: '', paths: [], truncated: false };

/** The files for an `@word`. One search runs at a time, and the last list stays meanwhile, so that it does not blink. */
export function useFiles(mention: string, projectId: string): Found {
  const { client, sessionId } = usePane();
  const [found, setFound] = useState(nothing);
  const isSearching = useRef(false);
  useEffect(() => {
    if (isSearching.current || found.mention === mention) return;
    if (!mention) return setFound(nothing);
    isSearching.current = true;
    void client.projects
      .findFiles(projectId, { sessionId, query: mention.slice(1), limit: 20 })
      // With no list the path can still be typed.
      .catch(() => nothing)
      .then((files) => {
        isSearching.current = false;
        setFound({ ...files, mention });
      });
  }, [client, sessionId, projectId, mention, found]);
  return mention ? found : nothing;
}
