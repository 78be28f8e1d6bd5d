import { type ReactNode, useEffect, useRef, useState } from 'react';
import { endsAmong } from '../../../contract/continuable.ts';
import { faultText } from '../../ui/fault.tsx';
import { usePane } from '../pane.ts';
import type { BranchSnapshot } from './branch.ts';
import { Row } from './row.tsx';
import { Scroller } from './scroller.ts';

type Props = Pick<BranchSnapshot, 'items' | 'runs' | 'hasOlder'> & {
  focusItemId?: string;
  continuableRunId?: string;
};

export function Transcript({ items, runs, hasOlder, focusItemId, continuableRunId }: Props): ReactNode {
  const { branch, draft, tell, attempt } = usePane();
  const box = useRef<HTMLElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const scroller = useRef<Scroller>(undefined);
  const [isFollowing, onFollowing] = useState(true);
  const [foundId, setFoundId] = useState<string>();
  const isSeeking = useRef(false);

  useEffect(() => {
    if (!box.current || !list.current) return;
    function onNearTop(): void {
      if (branch.getSnapshot().hasOlder) branch.loadOlder().catch((error) => tell(faultText(error)));
    }
    const made = new Scroller(box.current, list.current, { onFollowing, onNearTop });
    scroller.current = made;
    // Whoever sends something wants to see what comes of it.
    let sentCount = draft.getSnapshot().sent.length;
    const unsubscribe = draft.subscribe(() => {
      const { length } = draft.getSnapshot().sent;
      if (length > sentCount) made.follow();
      sentCount = length;
    });
    return () => {
      unsubscribe();
      made.close();
    };
  }, [branch, draft, tell]);

  useEffect(() => {
    setFoundId(undefined);
    if (!focusItemId) return;
    const left = new AbortController();
    isSeeking.current = true;
    void attempt(async () => {
      const isFound = await branch.reach(focusItemId, left.signal);
      if (left.signal.aborted) return;
      if (isFound) setFoundId(focusItemId);
      else tell("That message is not on this Session's active branch.");
    });
    return () => {
      left.abort();
      isSeeking.current = false;
    };
  }, [branch, focusItemId, attempt, tell]);

  useEffect(() => {
    const row = foundId && list.current?.querySelector<HTMLElement>(`[data-item="${CSS.escape(foundId)}"]`);
    if (!row) return;
    scroller.current?.show(row);
    isSeeking.current = false;
  }, [foundId]);

  useEffect(() => {
    if (isFollowing && !isSeeking.current && items.length > 0) branch.trim();
  }, [branch, isFollowing, items.length]);

  const shown = items.filter(
    ({ type, text }) => (type !== 'thinking' && type !== 'assistant') || /\S/.test(text),
  );
  const lastOfRun = new Map(shown.map((item) => [item.runId, item]));
  return (
    <div className="transcript-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section className="transcript" aria-label="Conversation" tabIndex={0} ref={box}>
        <div className="rows" ref={list}>
          {hasOlder && <p className="older">Loading older history…</p>}
          {items.length === 0 && <Welcome />}
          {shown.map((item) => {
            const run = runs.get(item.runId ?? '');
            const end = run && lastOfRun.get(item.runId) === item && endsAmong(items, run) ? run : undefined;
            return (
              <Row
                key={item.id}
                item={item}
                end={end}
                canContinue={end !== undefined && end.runId === continuableRunId}
                isByHand={run?.kind === 'tool'}
                isFound={item.id === foundId}
              />
            );
          })}
        </div>
      </section>
      {!isFollowing && (
        <button type="button" className="to-latest" onClick={() => scroller.current?.follow()}>
          ↓ Latest
        </button>
      )}
    </div>
  );
}

function Welcome(): ReactNode {
  return (
    <div className="welcome">
      <h2>What shall we work on?</h2>
      <p>
        Describe a task, call a skill with <kbd>/</kbd>, or run a command with <kbd>!</kbd>.
        <br />
        The work goes on if you close this page.
      </p>
    </div>
  );
}
