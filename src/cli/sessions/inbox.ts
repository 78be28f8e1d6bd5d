import { costOf, gistOf, markAllSeen, standingOf } from '../../client/inbox.ts';
import { describeReceipt } from '../../client/receipt.ts';
import { counted } from '../../contract/text.ts';
import { type CommonOptions, withClient } from '../connect.ts';
import { note, safeLine, write, writeJson } from '../output.ts';

export function inbox(options: CommonOptions & { markSeen?: boolean }): Promise<void> {
  return withClient(options, async (client) => {
    const { entries, moreUnseen } = await client.sessions.inbox();
    if (options.json) await writeJson({ entries, moreUnseen });
    else if (entries.length === 0) note('No Session waits, works or has ended unseen.');
    else {
      const blocks = entries.map((entry) => {
        const { session, project, receipt } = entry;
        const place = [project.displayName, session.worktree?.branch, costOf(entry), session.id];
        const details = [place.filter(Boolean).join(' · '), gistOf(entry), describeReceipt(receipt)];
        return [
          safeLine(`${standingOf(entry)}: ${session.title || 'Untitled'}`),
          ...details.filter(Boolean).map((line) => `  ${safeLine(line)}`),
        ].join('\n');
      });
      await write(`${blocks.join('\n\n')}\n`);
      if (moreUnseen > 0) note(`And ${counted(moreUnseen, 'older one')}, to be listed once these are seen.`);
    }
    if (options.markSeen) await markAllSeen(client, entries);
  });
}
