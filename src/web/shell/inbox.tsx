import './inbox.css';
import { type ReactNode, useEffect, useState } from 'react';
import { costOf, followInbox, markAllSeen, standingOf } from '../../client/inbox.ts';
import type { ProductClient } from '../../client/index.ts';
import { describeReceipt, isWorrying } from '../../client/receipt.ts';
import { describeCost } from '../../contract/cost.ts';
import type { InboxEntry, Inbox as Reading } from '../../contract/inbox.ts';
import { inboxOrder } from '../../contract/inbox-order.ts';
import { limits } from '../../contract/limits.ts';
import { counted } from '../../contract/text.ts';
import { PromptCard } from '../session/prompts/prompt-card.tsx';
import { visible } from '../session/text/visible.ts';
import { faultText } from '../ui/fault.tsx';
import { type Device, useDevices } from './devices/registry.ts';
import { titleOf } from './lists.ts';
import { useAttempt } from './problems.tsx';
import { hrefOf } from './route.ts';
import { Age } from './session-link.tsx';

const headings = { waiting: 'Waiting for you', idle: 'Ended unseen', working: 'Working' };

interface Row {
  device: Device;
  client: ProductClient;
  entry: InboxEntry;
}

interface Heard {
  inbox?: Reading;
  error?: unknown;
}

/** Every Device's Sessions that wait, have ended unseen or work. */
export default function Inbox(): ReactNode {
  const devices = useDevices();
  const [heard, setHeard] = useState<Record<string, Heard>>({});
  const { attempt, problem } = useAttempt();
  const rows = devices
    .flatMap(({ client }, at) => {
      const device = devices[at] as Device;
      return client
        ? (heard[device.id]?.inbox?.entries ?? []).map((entry) => ({ device, client, entry }))
        : [];
    })
    .sort((a, b) => inboxOrder(a.entry, b.entry));
  const more = devices.reduce((sum, { id }) => sum + (heard[id]?.inbox?.moreUnseen ?? 0), 0);
  const markAll = (): Promise<unknown> =>
    Promise.all(rows.map(({ device, client, entry }) => device.isConnected && markAllSeen(client, [entry])));

  return (
    <div className="inbox">
      {devices.map(
        ({ id, client }) => client && <Follower key={id} id={id} client={client} onHeard={setHeard} />,
      )}
      {devices.map(({ id, name, isConnected }) => {
        const { inbox, error } = heard[id] ?? {};
        if (isConnected && !error) return null;
        const known = inbox ? 'Its Sessions are listed as they last stood.' : 'Its Sessions are not listed.';
        return (
          <p key={id} className="muted" role="status">
            {name} {isConnected ? `could not be read. ${faultText(error)}` : 'is not connected.'} {known}
          </p>
        );
      })}
      {Object.entries(headings).map(([status, heading]) => {
        const members = rows.filter(({ entry }) => entry.session.status === status);
        if (members.length === 0) return null;
        return (
          <section key={status} aria-label={heading}>
            <header>
              <h2>{heading}</h2>
              {status === 'idle' && (
                <button type="button" className="quiet" onClick={() => attempt(markAll)}>
                  Mark as seen
                </button>
              )}
            </header>
            {status === 'idle' && problem}
            <ul className="shell-list">
              {members.map((row) => (
                <Entry
                  key={`${row.device.id} ${row.entry.session.id}`}
                  {...row}
                  hasCompany={devices.length > 1}
                />
              ))}
            </ul>
            {status === 'idle' && more > 0 && (
              <p className="muted">And {counted(more, 'older one')}, to be listed once these are seen.</p>
            )}
          </section>
        );
      })}
    </div>
  );
}

interface FollowerProps {
  id: string;
  client: ProductClient;
  onHeard(change: (all: Record<string, Heard>) => Record<string, Heard>): void;
}

function Follower({ id, client, onHeard }: FollowerProps): null {
  useEffect(() => {
    let stop: (() => void) | undefined;
    let isOver = false;
    function follow(): void {
      const following = followInbox(client, (inbox) => onHeard((all) => ({ ...all, [id]: { inbox } })), {
        onError,
      });
      following.ready.catch(onError);
      stop = following.close;
    }
    function onError(error: unknown): void {
      if (isOver) return;
      onHeard((all) => ({ ...all, [id]: { ...all[id], error } }));
      const timer = setTimeout(follow, limits.backoffMaxMs);
      stop = () => clearTimeout(timer);
    }
    follow();
    return () => {
      isOver = true;
      stop?.();
    };
  }, [id, client, onHeard]);
  return null;
}

function Entry({ device, client, entry, hasCompany }: Row & { hasCompany: boolean }): ReactNode {
  const { session, project, ended, receipt, prompts, morePrompts } = entry;
  const href = hrefOf({ device: device.id, session: session.id });
  const done = describeReceipt(receipt);
  const cost = costOf(entry);
  const place = [project.displayName, session.worktree?.branch, session.forkedFrom && 'fork'];
  return (
    <li className="inbox-entry" data-lost={!device.isConnected}>
      <a href={href}>
        <strong className="shell-clip">{titleOf(session)}</strong>
        <span className="inbox-standing" data-standing={ended?.phase ?? session.status}>
          {standingOf(entry)}
        </span>
        <small>
          <span title={project.workDir}>{visible(place.filter(Boolean).join(' · '))}</span>
          {hasCompany && ` · on ${device.name}`}
          {cost && <span title={`This Session has cost ${describeCost(entry.cost)}`}> · {cost}</span>}
          {' · '}
          <Age at={ended?.at ?? prompts[0]?.createdAt ?? session.updatedAt} />
        </small>
        {ended?.text && <p className="inbox-text">{visible(ended.text)}</p>}
        {receipt && done && (
          <p className="inbox-receipt" data-worrying={isWorrying(receipt)}>
            {!ended && 'So far: '}
            {visible(done)}
          </p>
        )}
      </a>
      {prompts.map((prompt) => (
        <PromptCard key={prompt.requestId} client={client} interaction={prompt} sessionId={session.id} />
      ))}
      {morePrompts > 0 && (
        <p className="muted">Open it for {counted(morePrompts, 'prompt')} that did not fit here.</p>
      )}
    </li>
  );
}
