import stringWidth from 'string-width';
import { continuableRun } from '../../../contract/continuable.ts';
import { shortCost } from '../../../contract/cost.ts';
import { localTime, roughDuration } from '../../../contract/duration.ts';
import { agentResets, explain } from '../../../contract/explain.ts';
import type { PermissionMode } from '../../../contract/settings.ts';
import type { ContextPressure } from '../../../contract/statistics.ts';
import type { View } from '../../../contract/view.ts';
import { safeLine } from '../../output.ts';
import { keyFor } from '../keymap.ts';
import type { Shown } from '../shown.ts';
import { clip, colors, marked } from './text.ts';
import { todosOf } from './tool.ts';

const { cyan, dim, green, magenta, red, yellow } = colors;
const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const modeColors: Record<PermissionMode, typeof dim> = {
  plan: cyan,
  ask: dim,
  'accept-edits': green,
  auto: magenta,
  'full-access': red,
};

/** What the Session is doing, and what waits behind that. */
export function activityLines({ view, status, failure, fault }: Shown, width: number): string[] {
  if (status === 'closed') {
    return marked(
      red('⊗'),
      failure
        ? `${safeLine(failure)} /detach says how to come back.`
        : 'This Session is deleted, or the Host refuses us. Try /sessions, /new or /quit.',
      width,
      red,
    );
  }
  if (fault) return marked(red('⚠'), safeLine(fault), width, red);
  if (status === 'interrupted') {
    const text =
      'The connection to the Host is lost, so the above may be out of date. Trying again; /reconnect starts the Host.';
    return marked(red('⚠'), failure ? `${text} ${safeLine(failure)}` : text, width, red);
  }
  return [
    stateLine(view, width),
    ...continueLine(view, width),
    ...untilLine(view, width),
    ...jobLine(view, width),
    ...linkLines(view, width),
    ...todoLine(view, width),
    ...queueLines(view, width),
  ];
}

function stateLine(view: View, width: number): string {
  const text = safeLine(explain(view, localTime).text);
  const run = view.runs.find(({ runId }) => runId === view.activity.runId);
  const now = Date.now();
  const mark =
    view.session.status === 'waiting' ? yellow('?') : cyan(spinner[Math.floor(now / 120) % spinner.length]);
  if (!run) {
    const behind = agentsAtWork(view);
    return behind ? `${mark} ${clip(safeLine(behind), width - 2)}` : dim(clip(`  ${text}`, width));
  }
  const end = ` ${roughDuration(now - run.startedAt)}${view.session.agentOf ? '' : ` · ${keyFor('stop')} stops`}`;
  return `${mark} ${clip(text, width - end.length - 2)}${dim(end)}`;
}

/** What goes on while the Session itself is idle. A workflow has a line of its own. */
function agentsAtWork({ interactions, agents }: View): string {
  const asker = interactions[0]?.agent?.actorPath;
  if (asker) return `${asker} waits for your answer.`;
  const [reset] = agentResets(agents, localTime);
  if (reset) return reset;
  const busy = agents.filter(({ status, workflow }) => status !== 'idle' && !workflow);
  return busy.length > 0 ? `Agents at work: ${busy.map(({ taskName }) => taskName).join(', ')}.` : '';
}

function continueLine(view: View, width: number): string[] {
  return continuableRun(view)
    ? [clip(`  ${cyan('/continue')} ${dim('goes on from where it ended')}`, width)]
    : [];
}

function untilLine({ settings: { until } }: View, width: number): string[] {
  return until ? [clip(`  ${cyan('/until')} ${dim(safeLine(until))}`, width)] : [];
}

function jobLine({ jobs }: View, width: number): string[] {
  if (!jobs) return [];
  const commands = safeLine(jobs.map(({ command }) => command).join(', '));
  return [clip(`  ${cyan('/jobs')} ${dim(`${jobs.length} running: ${commands}`)}`, width)];
}

export function waitLine(text: string, width: number): string {
  return clip(`${cyan('»')} ${safeLine(text)} ${dim(`${keyFor('stop')} cancels this first`)}`, width);
}

/** As many to a line as fit whole, so that the terminal can open each. */
function linkLines({ links = [] }: View, width: number): string[] {
  return links.length > 0
    ? marked(green('⇄'), `Serving ${links.map(({ url }) => url).join(' ')}`, width, dim)
    : [];
}

function todoLine({ items, activity }: View, width: number): string[] {
  const latest = activity.runId && activity.state !== 'waiting' ? items.findLast(todosOf) : undefined;
  const todos = (latest && todosOf(latest)) ?? [];
  const next =
    todos.find(({ status }) => status === 'in_progress') ?? todos.find(({ status }) => status === 'pending');
  const done = todos.filter(({ status }) => status === 'completed').length;
  return next
    ? [clip(`  ${cyan('▸')} ${safeLine(next.content)} ${dim(`(${done} of ${todos.length} done)`)}`, width)]
    : [];
}

function queueLines({ queue }: View, width: number): string[] {
  if (queue.length === 0) return [];
  const lines = queue.slice(-3).map(({ parked, delivery, text }) => {
    const kind = parked ? yellow('parked') : cyan(delivery === 'steer' ? 'steer ' : 'queued');
    return clip(`  ${kind} ${safeLine(text)}`, width);
  });
  const hints = [
    queue.length > lines.length && `${queue.length - lines.length} more`,
    queue.some(({ delivery }) => delivery !== 'steer') && `${keyFor('previous')} edits the last`,
    queue.some(({ parked }) => parked) && '/resume sends them',
  ].filter(Boolean);
  return hints.length > 0 ? [...lines, dim(clip(`  ${hints.join(' · ')}`, width))] : lines;
}

/** The model, the mode, a worktree's branch, the cost and how full the context is. The model's name gives way where room is short. */
export function footer({ view: { settings, session }, context, cost }: Shown, width: number): string {
  // A server that has only one model needs none to be chosen.
  const model = settings.model ?? settings.provider ?? 'no model';
  const { effort, planModeEffort, permissionMode, compactionThreshold } = settings;
  const effortNow = (permissionMode === 'plan' && planModeEffort) || effort;
  const branch = session.worktree ? dim(' · ') + cyan(safeLine(session.worktree.branch)) : '';
  const choices = `${dim(effortNow === 'auto' ? ' · ' : ` · ${effortNow} effort · `)}${modeColors[permissionMode](permissionMode)}${branch}`;
  const spent = cost && shortCost(cost);
  const right =
    (spent ? dim(`${spent} · `) : '') + (context ? gauge(context, compactionThreshold) : dim('/help'));
  const left = `  ${dim(clip(safeLine(model), Math.max(8, width - stringWidth(choices + right) - 4)))}${choices}`;
  return clip(left + ' '.repeat(Math.max(1, width - stringWidth(left + right))) + right, width);
}

function gauge({ pressure, estimated }: ContextPressure, threshold: number): string {
  const filled = Math.min(8, Math.round(pressure * 8));
  const paint = pressure >= threshold ? red : pressure >= threshold * 0.8 ? yellow : dim;
  return paint(
    `context ${'▰'.repeat(filled)}${'▱'.repeat(8 - filled)} ${estimated ? '~' : ''}${Math.round(pressure * 100)}%`,
  );
}
