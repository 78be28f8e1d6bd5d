import { isAgentAtWork } from './agent.ts';
import { lastEnd } from './continuable.ts';
import type { Result } from './methods/table.ts';
import { oneLine } from './text.ts';
import type { View } from './view.ts';

type TimeFormat = (at: number) => string;

const isoTime: TimeFormat = (at) => new Date(at).toISOString();

const badEnds: Partial<Record<View['runs'][number]['phase'], string>> = {
  failed: 'The last turn failed.',
  interrupted: 'The last turn was stopped.',
  unknown: 'How the last turn ended is unknown.',
};

/** What a Session is waiting for, in words. The Host can't know a reader's time zone, so a screen passes `localTime`. */
export function explain(view: View, timeOf = isoTime): Result<'inspect.explain'> {
  const { activity, queue } = view;
  const parked = queue.filter((input) => input.parked).length;
  const working = view.agents.filter(isAgentAtWork).map(({ actorPath }) => actorPath);
  const paused = view.agents.flatMap(({ workflow }) => (workflow?.state === 'paused' ? workflow.name : []));
  const isIdle = activity.state === 'idle';
  const sentences = [
    ...agentResets(view.agents, timeOf),
    // While its agents work, it would mislead to call the Session idle.
    !(isIdle && working.length > 0) && sentenceOf(view, timeOf),
    isIdle && view.interactions.length > 0 && askedIn(view.interactions),
    working.length > 0 && `Agents at work: ${working.join(', ')}.`,
    paused.length > 0 && `Paused: ${paused.join(', ')}.`,
    queue.length > parked && `Queued messages: ${queue.length - parked}.`,
    parked > 0 && `Parked messages, which wait to be resumed: ${parked}.`,
  ];
  return { ...activity, since: sinceOf(view), text: sentences.filter(Boolean).join(' ') };
}

/** With no Run of its own, a Session waits since an agent asked, or works since its status last changed. */
function sinceOf({ activity, interactions, runs, session }: View): number {
  const ofItself = session.status === 'idle' ? (runs.at(-1)?.since ?? session.createdAt) : session.updatedAt;
  return activity.since ?? interactions[0]?.createdAt ?? ofItself;
}

/** A sentence for each of these agents that waits for a usage limit to reset. */
export function agentResets(agents: View['agents'], timeOf: TimeFormat): string[] {
  return agents.flatMap(({ actorPath, turn }) =>
    turn?.resetAt ? `${actorPath} waits until ${timeOf(turn.resetAt)} for a usage limit to reset.` : [],
  );
}

function sentenceOf({ activity, interactions, items, runs, session }: View, timeOf: TimeFormat): string {
  if (session.state === 'merging') return 'Merging the worktree.';
  if (session.state === 'restoring') return 'Restoring files or history.';
  const run = runs.at(-1);
  switch (activity.state) {
    case 'idle':
      return ['Ready.', badEnds[lastEnd({ runs, items })?.phase ?? 'completed']].filter(Boolean).join(' ');
    case 'preparing':
      return 'Preparing the next model request.';
    case 'requesting':
      return items.at(-1)?.streaming
        ? 'Waiting for the model to finish its reply.'
        : 'Waiting for the model to answer.';
    case 'backingOff':
      // The cause comes before the time, since a status line shows only the start.
      return `Waiting to try again. ${run?.retry?.reason} The next attempt is at ${timeOf(run?.retry?.at ?? 0)}.`;
    case 'awaitingReset':
      return `Waiting until ${timeOf(run?.retry?.at ?? 0)} for a usage limit to reset. ${run?.retry?.reason}`;
    case 'compacting':
      return 'Waiting for the model to sum up the older context.';
    case 'conducting':
      return "Waiting for the workflow's steps.";
    case 'stopping':
      return 'Waiting for the stopped work to confirm its end.';
    case 'usingTools': {
      const tools = items.flatMap(({ id, tool }) =>
        tool && run?.pendingTools[0]?.includes(id) ? [tool] : [],
      );
      const names = tools.map(({ name, title }) => (title ? `${name} (${title})` : name));
      return `Waiting for ${names.join(', ') || 'a tool'}.`;
    }
    case 'checking':
      return `Checking the work: ${oneLine(run?.checks?.[0] ?? '', 200)}`;
    case 'askingHooks':
      return 'Waiting for the Stop hooks.';
    case 'waiting':
      return askedIn(interactions);
  }
}

function askedIn(interactions: View['interactions']): string {
  const asked = interactions.map((it) => {
    const what = wantedBy(it);
    return it.agent ? `${what} for ${it.agent.actorPath}` : what;
  });
  const kinds = [...new Set(asked)].map((what) => {
    const count = asked.filter((it) => it === what).length;
    return count > 1 ? `${what} (${count} times)` : what;
  });
  return `Waiting for you to ${kinds.join(', and to ')}.`;
}

function wantedBy({ kind, options }: View['interactions'][number]): string {
  if (kind === 'question') return 'answer a question';
  const wanted = {
    tool_call: `allow ${options.toolName}`,
    connection: 'allow a connection',
    trust: "judge the Project's own files",
    mcp_servers: "judge other agents' MCP servers",
    plan: 'approve a plan',
    keep_changes: 'keep or undo a change',
    workflow_step: 'approve a step',
  };
  // A Host of another release may name a subject that this one lacks, or none.
  return wanted[options.subject] ?? wanted.tool_call;
}
