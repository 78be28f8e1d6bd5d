import { isActive, progressOf } from '../../../client/wording.ts';
import type { View } from '../../../contract/view.ts';
import type { Workflow, WorkflowStep } from '../../../contract/workflow.ts';
import { safeLine } from '../../output.ts';
import { keyFor } from '../keymap.ts';
import type { Visit } from '../visit.ts';
import { code } from './code.ts';
import { markdown } from './markdown.ts';
import { clip, colors, hang, plain, wrap } from './text.ts';

const { bold, cyan, dim, green, magenta, red, yellow } = colors;

const stepMarks: Record<WorkflowStep['state'], string> = {
  pending: dim('○'),
  ready: dim('○'),
  asking: yellow('?'),
  running: cyan('◐'),
  completed: green('✓'),
  failed: red('✗'),
  rejected: red('✗'),
  interrupted: yellow('■'),
  skipped: dim('⊘'),
  unknown: magenta('?'),
};

/** A line for each workflow that has not ended. The steps at work come first, since the line may be cut. */
export function workflowLines({ agents }: View, width: number): string[] {
  return agents.flatMap(({ workflow }) => {
    if (!workflow || !isActive(workflow)) return [];
    const steps = workflow.steps
      .filter(({ state }) => state !== 'completed')
      .sort((a, b) => Number(a.state === 'pending') - Number(b.state === 'pending'))
      .map(({ id, state }) => `${stepMarks[state]} ${id}`);
    const name = `  ${cyan('▸')} ${safeLine(workflow.name)} ${dim(`(${progressOf(workflow)})`)}`;
    return [clip([name, ...steps].join('  '), width)];
  });
}

export function visitFooter({ actorPath }: Visit, width: number): string {
  const keys = `${width < 60 ? '' : ` · ${keyFor('send')} follows up`} · ${keyFor('stop')} goes back`;
  return `  ${cyan(clip(safeLine(actorPath), Math.max(4, width - keys.length - 2)))}${dim(keys)}`;
}

/** Every step, with all that it gave. */
export function workflowReport(workflow: Workflow, width: number): string[] {
  const steps = workflow.steps.flatMap(({ id, state, attempts, output, error }) => {
    const detail = [
      ...outputLines(output, width - 4),
      ...(error ? wrap(plain(error), width - 4).map((line) => red(line)) : []),
    ];
    const standing = dim(attempts > 1 ? `${state}, attempt ${attempts}` : state);
    return [
      ...wrap(`${stepMarks[state]} ${bold(id)} ${standing}`, width),
      ...hang(dim('  │ '), detail, dim('  │ ')),
    ];
  });
  return [
    ...wrap(`${bold(`Workflow ${safeLine(workflow.name)}`)} ${dim(progressOf(workflow))}`, width),
    ...steps,
  ];
}

function outputLines(output: unknown, width: number): string[] {
  if (output === undefined) return [];
  return typeof output === 'string'
    ? markdown(output, width)
    : code(JSON.stringify(output, null, 2), 'json', width);
}
