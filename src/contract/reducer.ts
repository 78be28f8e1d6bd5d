import type { Agent } from './agent.ts';
import type { SessionEvent } from './events.ts';
import type { Item } from './item.ts';
import { limits } from './limits.ts';
import { hasEnded } from './run.ts';
import { head } from './text.ts';
import type { Activity, View } from './view.ts';

/** Folds one event into a view, on the Host and in every client. Unchanged parts are shared. */
export function reduceView(view: View, event: SessionEvent): View {
  switch (event.type) {
    case 'message_start': {
      const { id, itemType: type, at, runId } = event;
      const draft: Item = { id, type, text: '', totalLength: 0, at, runId, streaming: true };
      return withItems(view, [...view.items, draft]);
    }
    case 'message_delta':
      return changeItem(view, event.id, (item) => ({
        ...item,
        text:
          item.text.length < item.totalLength ? item.text : head(item.text + event.text, limits.itemLength),
        totalLength: item.totalLength + event.text.length,
      }));
    case 'message_discarded':
      return { ...view, items: view.items.filter((item) => item.id !== event.id) };
    case 'tool_progress':
      return changeItem(view, event.id, (item) =>
        item.tool ? { ...item, tool: { ...item.tool, progress: event.text } } : item,
      );
    case 'links_changed': {
      const { links: _, ...rest } = view;
      return event.links.length > 0 ? { ...rest, links: event.links } : rest;
    }
    case 'jobs_changed': {
      const { jobs: _, ...rest } = view;
      return event.jobs.length > 0 ? { ...rest, jobs: event.jobs } : rest;
    }
    case 'entry_added': {
      const draft = view.items.find((item) => item.id === event.id);
      const added = event.streamed && draft ? { ...event.item, text: draft.text } : event.item;
      const others = view.items.filter((item) => item !== draft);
      const items = [...others.filter((i) => !i.streaming), added, ...others.filter((i) => i.streaming)];
      return withItems({ ...view, head: event.id }, items);
    }
    case 'entry_changed':
      return changeItem(view, event.id, () => event.item);
    case 'head_moved':
      return withItems({ ...view, head: event.head }, event.items ?? []);
    case 'session_changed':
      return { ...view, session: event.session };
    case 'settings_changed':
      return { ...view, settings: event.settings };
    case 'input_changed': {
      const { input } = event;
      return { ...view, queue: keep(view.queue, input, 'inputId', input.state === 'queued') };
    }
    case 'run_changed':
      return withActivity({
        ...view,
        runs: keep(view.runs, event.run, 'runId', true).slice(-limits.viewRuns),
      });
    case 'interaction_changed': {
      const { interaction } = event;
      const interactions = keep(view.interactions, interaction, 'requestId', interaction.state === 'pending');
      return withActivity({ ...view, interactions });
    }
    case 'agent_changed':
      return withAgents(view, keep(view.agents, event.agent, 'actorPath', true));
    default:
      // A newer Host may send events that this client does not know.
      return view;
  }
}

/** A view of stored parts, within its bounds. */
export function createView(parts: Omit<View, 'activity'>): View {
  return withAgents(withItems(withActivity(parts), parts.items), parts.agents);
}

/** Puts `next` in place of its namesake, or at the end; or, where it does not belong, takes that out. */
function keep<T>(list: T[], next: T, key: keyof T, belongs: boolean): T[] {
  const index = list.findIndex((member) => member[key] === next[key]);
  if (index < 0) return belongs ? [...list, next] : list;
  return belongs ? list.with(index, next) : list.toSpliced(index, 1);
}

function changeItem(view: View, id: string, change: (item: Item) => Item): View {
  const index = view.items.findLastIndex((item) => item.id === id);
  const item = view.items[index];
  return item ? withItems(view, view.items.with(index, change(item))) : view;
}

function withItems(view: View, items: Item[]): View {
  let length = 0;
  const lastLeftOut = items.findLastIndex((item, index) => {
    length += item.text.length;
    return length > limits.viewLength || items.length - index > limits.viewItems;
  });
  return { ...view, items: lastLeftOut < 0 ? items : items.slice(lastLeftOut + 1) };
}

function withAgents(view: View, agents: Agent[]): View {
  const leftOut = new Set(agents.filter(({ status }) => status === 'idle').slice(0, -limits.viewIdleAgents));
  return { ...view, agents: agents.filter((agent) => !leftOut.has(agent)) };
}

function withActivity(view: Omit<View, 'activity'>): View {
  return { ...view, activity: activityOf(view) };
}

function activityOf({ runs, interactions }: Omit<View, 'activity'>): Activity {
  const run = runs.findLast((candidate) => !hasEnded(candidate));
  if (!run) return { state: 'idle' };
  const { runId, state, since } = run;
  if (run.phase === 'stopping') return { state: 'stopping', runId, since };
  if (interactions[0]) return { state: 'waiting', runId, since: interactions[0].createdAt };
  const step = typeof state === 'string' ? undefined : state.running;
  // A Run's change and its question's arrive one after the other.
  if (step === 'looping') return { state: 'waiting', runId, since };
  return { state: step as Activity['state'], runId, since };
}
