import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { visible } from '../session/text/visible.ts';
import { Dialog } from '../ui/dialog.tsx';
import { faultText } from '../ui/fault.tsx';
import { useRead } from '../ui/use-read.ts';
import { walkChoices } from './choices.ts';
import { currentDevices, type Device } from './devices/registry.ts';
import { titleOf } from './lists.ts';
import { Problem, useAttempt } from './problems.tsx';
import { go, hrefOf, type Route } from './route.ts';
import { Age, Begun } from './session-link.tsx';

const [hitCount, recentCount] = [50, 6];
const typingPauseMs = 120;

type Found = Result<'sessions.find'>['found'][number] & { device: Device };

interface Results {
  query: string;
  all: Found[];
  hasMore: boolean;
  /** Why a Device's Sessions are not among them. */
  gaps: string[];
}

const timeOf = ({ session, hit }: Found): number => hit?.at ?? session.updatedAt;

/** On every Device: the Sessions whose titles match, then those whose history does. With no query, the latest. */
async function find(query: string): Promise<Results> {
  const results: Results = { query, all: [], hasMore: false, gaps: [] };
  const each = currentDevices().map(async (device) => {
    try {
      const { found, hasMore } = await findOn(device, query);
      results.all.push(...found.map((it) => ({ ...it, device })));
      results.hasMore ||= hasMore;
    } catch (error) {
      results.gaps.push(`${device.name} was not searched. ${faultText(error)}`);
    }
  });
  await Promise.all(each);
  results.all.sort((a, b) => Number(!b.hit) - Number(!a.hit) || timeOf(b) - timeOf(a));
  return results;
}

async function findOn({ client, isConnected }: Device, query: string): Promise<Result<'sessions.find'>> {
  if (!client || !isConnected) throw new Error('It is not connected.');
  // One that has gone silent must not hold up the others for long.
  const signal = AbortSignal.timeout(limits.connectMs);
  if (query) return client.sessions.find({ query, limit: hitCount, signal });
  const { sessions } = await client.sessions.list({ limit: recentCount, signal });
  return { found: sessions.map((session) => ({ session })), hasMore: false };
}

function placeOf({ device, session }: Found): string {
  const project = device.listing?.projects.find(({ projectId }) => projectId === session.projectId);
  const parts = [
    project?.displayName,
    currentDevices().length > 1 && device.name,
    session.forkedFrom && 'fork',
    session.archived && 'archived',
  ];
  return visible(parts.filter(Boolean).join(' · '));
}

export function SearchDialog({ onClose }: { onClose(): void }): ReactNode {
  const [typed, setTyped] = useState('');
  const [query, setQuery] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed]);
  const { value, error } = useRead(useCallback(() => find(query), [query]));
  const isCurrent = value?.query === typed.trim();
  const { attempt, problem } = useAttempt();
  const routeTo = ({ device, session, hit }: Found): Route => ({
    device: device.id,
    session: session.id,
    item: hit?.itemId,
  });

  // Quick fingers press Enter before the results for what they typed are in.
  async function openFirst(): Promise<void> {
    const [first] = (isCurrent ? value : await find(typed.trim())).all;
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
              key={`${found.device.id} ${found.session.id}`}
              className="choice"
              href={hrefOf(routeTo(found))}
              onClick={onClose}
            >
              <strong className="shell-clip">{titleOf(found.session)}</strong>
              <span className="search-place">
                {placeOf(found)} ·{' '}
                {value.all.some((it) => it !== found && it.session.title === found.session.title) ? (
                  <Begun at={found.session.createdAt} />
                ) : (
                  <Age at={timeOf(found)} />
                )}
              </span>
              {found.hit && <Snippet text={visible(found.hit.snippet)} query={value.query} />}
            </a>
          ))}
          {value?.query && value.all.length === 0 && (
            <p className="muted" role="status">
              Nothing matches “{value.query}”.
            </p>
          )}
          {value?.hasMore && <p className="muted">More Sessions match. Add words to find older ones.</p>}
          {value?.gaps.map((gap) => (
            <p key={gap} className="muted">
              {visible(gap)}
            </p>
          ))}
        </div>
      </search>
    </Dialog>
  );
}

function Snippet({ text, query }: { text: string; query: string }): ReactNode {
  const words = query.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replace(/\s+/g, '|');
  const parts = text.split(new RegExp(`(${words})`, 'i'));
  return <small>{parts.map((part, at) => (at % 2 ? <mark key={at}>{part}</mark> : part))}</small>;
}
