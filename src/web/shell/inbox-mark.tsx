import type { ReactNode } from 'react';
import { describeCounts, type InboxCounts, inboxCounts } from '../../client/inbox-counts.ts';
import { limits } from '../../contract/limits.ts';
import { Icon } from '../ui/icon.tsx';
import { useDevices } from './devices/registry.ts';
import { hrefOf, useRoute } from './route.ts';

/** Of every Device, without the Session that is open. */
export function useInboxCounts(): InboxCounts {
  const listings = useDevices().flatMap(({ listing }) => listing ?? []);
  return inboxCounts(listings, useRoute().session);
}

/** Leads to the start screen from every other, and counts who wants a look there. */
export function InboxMark(): ReactNode {
  const counts = useInboxCounts();
  const { device } = useRoute();
  const count = counts.waiting || counts.unseen;
  const label = ['Inbox', describeCounts(counts)].filter(Boolean).join(': ');
  return (
    <a
      className="icon-button project-link inbox-mark"
      href={hrefOf({ device })}
      aria-label={label}
      title={label}
      onClick={() => document.querySelector('.home')?.scrollTo(0, 0)}
    >
      <Icon name="inbox" />
      {count > 0 && (
        <span className="mark-waiting" data-unseen={counts.waiting === 0}>
          {count}
          {counts.waiting === 0 && count >= limits.inboxUnseen && '+'}
          <span className="shell-wide">{counts.waiting ? ' waiting' : ' ended'}</span>
        </span>
      )}
    </a>
  );
}
