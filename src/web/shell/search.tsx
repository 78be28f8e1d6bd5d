import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { ProductClient } from '../../client/index.ts';
import { limits } from '../../contract/limits.ts';
import { visible } from '../session/text/visible.ts';
import { Dialog } from '../ui/dialog.tsx';
import { useRead } from '../ui/use-read.ts';
import { walkChoices } from './choices.ts';
import { useDevice } from './device-context.tsx';
import { titleOf } from './lists.ts';
import { Problem, useAttempt } from './problems.tsx';
import { go, hrefOf, type Route } from './route.ts';
import { Age } from './session-link.tsx';

const hitCount = 50;
const typingPauseMs = 120;

interface Found {
  sessionId: string;
  title: string;
  at: number;
  itemId?: string;
  snippet?: string;
}

/** The recent Sessions whose titles match, then the places in any Session's history. */
async function find({ sessions }: ProductClient, query: string): Promise<{ query: string; all: Found[] }> {
  const [recent, { hits }] = await Promise.all([
    sessions.list({ limit: limits.pageRecords }),
    query ? sessions.search({ query, limit: hitCount }) : { hits: [] },
  ]);
  const named = recent.sessions
    .filter(({ title }) => title.toLowerCase().includes(query.toLowerCase()))
    .slice(0, 6)
    .map(({ id, title, updatedAt }) => ({ sessionId: id, title, at: updatedAt }));
  return { query, all: [...named, ...hits] };
}

export function SearchDialog({ onClose }: { onClose(): void }): ReactNode {
  const { id: device, client } = useDevice();
  const [typed, setTyped] = useState('');
  const [query, setQuery] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed]);
  const { value, error } = useRead(useCallback(() => find(client, query), [client, query]));
  const isCurrent = value?.query === typed.trim();
  const { attempt, problem } = useAttempt();
  const routeTo = ({ sessionId, itemId }: Found): Route => ({ device, session: sessionId, item: itemId });

  // Quick fingers press Enter before the results for what they typed are in.
  async function openFirst(): Promise<void> {
    const [first] = (isCurrent ? value : await find(client, typed.trim())).all;
    if (!first) return;
    onClose();
    go(routeTo(first));
  }

  return (
    <Dialog title="Search" onClose={onClose}>
      <search className="shell-form" onKeyDown={walkChoices}>
        <input
          aria-label="Search all Sessions"
          placeholder="A title, or words from any Session"
          maxLength={limits.previewLength}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
            event.preventDefault();
            attempt(openFirst);
          }}
        />
        {error ? <Problem error={error} /> : problem}
        <div className="search-hits" aria-busy={!isCurrent}>
          {value?.all.map((found) => (
            <a
              key={`${found.sessionId} ${found.itemId}`}
              className="choice"
              href={hrefOf(routeTo(found))}
              onClick={onClose}
            >
              <strong className="shell-clip">{titleOf(found)}</strong>
              <Age at={found.at} />
              {found.snippet && <Snippet text={visible(found.snippet)} query={value.query} />}
            </a>
          ))}
          {value?.query && value.all.length === 0 && (
            <p className="muted" role="status">
              Nothing matches “{value.query}”.
            </p>
          )}
          {value && value.all.filter(({ itemId }) => itemId).length === hitCount && (
            <p className="muted">These are the newest {hitCount}. Add words to find older ones.</p>
          )}
        </div>
      </search>
    </Dialog>
  );
}

function Snippet({ text, query }: { text: string; query: string }): ReactNode {
  const at = text.toLowerCase().indexOf(query.toLowerCase());
  if (at < 0) return <small>{text}</small>;
  return (
    <small>
      {text.slice(0, at)}
      <mark>{text.slice(at, at + query.length)}</mark>
      {text.slice(at + query.length)}
    </small>
  );
}
