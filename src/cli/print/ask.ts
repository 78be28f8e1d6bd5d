import {
  type Interaction,
  type InteractionResponse,
  type PermissionOptions,
  type Question,
  trustPromptName,
} from '../../contract/interaction.ts';
import { colorsFor, note, paintDiff, safe, safeLine } from '../output.ts';
import { askText, type Choice, choose, chooseSome } from '../prompts.ts';

type Decision = Extract<InteractionResponse, { kind: 'permission' }>['decision'];

/** Puts an Interaction to the person at the terminal. */
export async function ask(interaction: Interaction, signal: AbortSignal): Promise<InteractionResponse> {
  if (interaction.kind === 'permission') {
    return { kind: 'permission', decision: await askPermission(interaction.options, signal) };
  }
  const answers: (string | string[])[] = [];
  for (const question of interaction.options.questions) answers.push(await askQuestion(question, signal));
  return { kind: 'question', answers };
}

async function askPermission(options: PermissionOptions, signal: AbortSignal): Promise<Decision> {
  note(['', ...showCall(options)].join('\n'));
  const grants = options.grantSuggestions.flatMap(({ id: suggestionId, label }): Choice<Decision>[] => [
    { value: { type: 'allow_session', suggestionId }, label: `Allow for this Session: ${label}` },
    { value: { type: 'allow_always', suggestionId }, label: `Allow always in this Project: ${label}` },
  ]);
  if (options.toolName === trustPromptName) {
    const choices: Choice<Decision>[] = [
      { value: { type: 'reject' }, label: 'Ignore its config' },
      { value: { type: 'allow_once' }, label: 'Trust this Project' },
    ];
    return choose(options.reason, choices, signal);
  }
  // Reject comes first, so that an Enter pressed before the question came allows nothing.
  const choice = await choose<Decision | 'explain'>(
    options.reason,
    [
      { value: { type: 'reject' }, label: 'Reject' },
      {
        value: { type: 'allow_once' },
        label: options.plan === undefined ? 'Allow once' : 'Approve the plan',
      },
      ...grants,
      { value: 'explain', label: 'Reject, and say what to do instead' },
    ],
    signal,
  );
  return choice === 'explain' ? { type: 'reject', reason: await askText('What instead?', signal) } : choice;
}

/** All that would be allowed, never shortened. */
function showCall({ toolName, input, path, diff, plan }: PermissionOptions): string[] {
  const colors = colorsFor(process.stderr);
  const { command } = (input ?? {}) as { command?: unknown };
  const text = plan ?? (typeof command === 'string' ? command : JSON.stringify(input ?? {}, null, 2));
  const body = diff ? paintDiff(diff, colors) : safe(text).split(/\r?\n/);
  const title = `${colors.bold(safeLine(toolName))} ${safeLine(path ?? '')}`;
  return [title, ...body.map((line) => `${colors.gray('│')}  ${line}`)];
}

async function askQuestion(
  { question, choices, multiple }: Question,
  signal: AbortSignal,
): Promise<string | string[]> {
  if (!choices?.length) {
    const answer = await askText(question, signal);
    return multiple ? [answer] : answer;
  }
  const offered = choices.map((choice) => ({ value: choice, label: choice }));
  if (multiple) return chooseSome(question, offered, signal);
  const other = { value: undefined, label: 'Something else' };
  return (await choose(question, [...offered, other], signal)) ?? askText('Your answer', signal);
}
