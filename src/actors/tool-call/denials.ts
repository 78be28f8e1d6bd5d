// What a Run was not allowed to do, for its receipt.
import { type ToolEntry, toItem } from '../../contract/entry.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import { hide } from './checkpoint.ts';

export function noteDenial(run: RunIdentity<SessionParts>, entry: ToolEntry, reason: string): void {
  const { session, runId } = run;
  const { agents, actorPath, receipts, root } = session;
  const short = (text: string): string => oneLine(hide(run, text), limits.denialLength).toWellFormed();
  receipts.noteDenial([...(agents.find(actorPath)?.turn?.parentRunIds ?? []), runId], {
    toolName: entry.tool.name,
    itemId: entry.id,
    title: short(toItem(entry).tool?.title ?? ''),
    reason: short(reason),
    ...(session !== root && { actorPath }),
  });
}

/** Notes a permission that has ended, unless it was given. */
export function noteIfRejected(run: RunIdentity<SessionParts>, entry: ToolEntry, asked: Interaction): void {
  if (asked.kind !== 'permission' || asked.state === 'abandoned') return;
  const decision = asked.response?.kind === 'permission' ? asked.response.decision : undefined;
  if (decision && decision.type !== 'reject') return;
  const how = asked.state === 'expired' ? 'Nobody answered in time.' : `Rejected. ${decision?.reason ?? ''}`;
  noteDenial(run, entry, `${asked.options.reason} ${how}`);
}
