// What a prompt says and which answers it has. Each face only lays these out.
import { filesOfCall } from '../contract/diffs.ts';
import type { Decision, InteractionResponse, PermissionOptions, Question } from '../contract/interaction.ts';
import { outlineOf } from '../contract/outline.ts';

export interface Choice<Value> {
  value: Value;
  label: string;
  hint?: string;
}

/** Its texts come from models and files, so a face makes them safe to show. */
export interface PermissionPrompt {
  title: string;
  allow: Choice<Decision>;
  /** Each thing that can be allowed beyond this call, with its two answers. */
  grants: { label: string; choices: (Choice<Decision> & { shortLabel: string })[] }[];
  reject: Choice<Decision>;
  /** Set where the model reads a reason for a rejection: the choice that leads to one, and what is then asked. */
  rejectWithReason?: { label: string; question: string };
  /** The same, where the model reads a note on an approval. */
  allowWithNote?: { label: string; question: string };
}

interface PermissionWords {
  title: string;
  yes: string;
  no: string;
  why?: string;
}

export function permissionPrompt(options: PermissionOptions): PermissionPrompt {
  const { title, yes, no, why } = wordsOf(options);
  return {
    title,
    allow: { value: { type: 'allow_once' }, label: yes },
    grants: options.grantSuggestions.map(({ id: suggestionId, label }) => ({
      label,
      choices: [
        {
          value: { type: 'allow_session', suggestionId },
          label: `Allow for this Session: ${label}`,
          shortLabel: 'For this Session',
        },
        {
          value: { type: 'allow_always', suggestionId },
          label: `Allow always in this Project: ${label}`,
          shortLabel: 'Always',
        },
      ],
    })),
    reject: { value: { type: 'reject' }, label: no },
    rejectWithReason: why ? { label: `${no}, and say what to do instead`, question: why } : undefined,
    allowWithNote:
      options.subject === 'plan' ? { label: `${yes}, with a note`, question: 'Your note' } : undefined,
  };
}

function wordsOf({ subject, toolName, input, diff, path }: PermissionOptions): PermissionWords {
  const why = 'What instead?';
  switch (subject) {
    case 'connection':
      return { title: 'Allow this connection?', yes: 'Allow once', no: 'Reject', why };
    case 'trust':
      return diff
        ? {
            title: "Accept this change to the Project's set-up?",
            yes: 'Accept the change',
            no: 'Ignore the change',
          }
        : { title: 'Trust this Project?', yes: 'Trust this Project', no: 'Ignore these files' };
    case 'mcp_servers':
      return { title: 'Start these MCP servers?', yes: 'Start them', no: "Don't start them" };
    case 'keep_changes':
      return { title: 'Keep what this command changed?', yes: 'Keep', no: 'Undo' };
    case 'workflow_step':
      return { title: `Start the step ${input.step}?`, yes: 'Approve', no: 'Reject', why };
    case 'plan':
      return {
        title: 'Approve this plan?',
        yes: 'Approve the plan',
        no: 'Keep planning',
        why: 'What should change?',
      };
    case 'tool_call':
      return { title: `Allow ${toolName}?`, yes: 'Allow once', no: 'Reject', why };
    default:
      // A Host of another release may name a subject that this one lacks, or none, and still needs its answer.
      subject satisfies never;
      return {
        title: `Allow ${toolName}${path ? ` for ${path}` : ''}?`,
        yes: 'Allow once',
        no: 'Reject',
        why,
      };
  }
}

/** Whether it asks about what files would set to work, and not about a call. */
export function isAboutSetUp({ subject }: PermissionOptions): boolean {
  return subject === 'trust' || subject === 'mcp_servers';
}

/** An outline of a set-up, a step's whole prompt, a call's whole command, or else its whole input. */
export function inputShown(options: PermissionOptions): string {
  const { subject, input } = options;
  if (isAboutSetUp(options)) return outlineOf(input);
  if (subject === 'workflow_step') {
    const tools = input.tools ? `, with ${input.tools.join(', ') || 'no tools'},` : '';
    return `The step "${input.step}"${tools} would be told:\n\n${input.prompt}`;
  }
  const { command, workdir } = Object(input);
  if (typeof command !== 'string') return JSON.stringify(input ?? {}, null, 2);
  return workdir ? `# workdir: ${JSON.stringify(workdir)}\n${command}` : command;
}

export interface FileShown {
  /** Empty where the diff names none. */
  path: string;
  diff: string;
}

/** Each file's part of a unified diff, with git's headers or without. No line but a header is left out. */
export function filesOfDiff(diff: string): FileShown[] {
  const header =
    /^(?:diff --git .*\n(?:(?:index|new file|deleted file) .*\n)*)?--- (.*)\n\+\+\+ (.*)\n(?=@@ )/;
  const sections = diff.split(
    /(?<=\n)(?=diff --git )|(?<=\n)(?<!^(?:diff --git|index|new file|deleted file) .*\n)(?=--- .*\n\+\+\+ .*\n@@ )/m,
  );
  return sections.filter(Boolean).map((section) => {
    const [start = '', before = '', after = ''] = header.exec(section) ?? [];
    const name = after === '/dev/null' ? before : after;
    const hasPrefix = before.startsWith('a/') || (before === '/dev/null' && after.startsWith('b/'));
    return { path: hasPrefix ? name.slice(2) : name, diff: section.slice(start.length) };
  });
}

/** The files that a permission is about, each with its diff if it has one. A call that writes one file has none. */
export function filesShown({ subject, diff = '', input }: PermissionOptions): FileShown[] {
  if (subject === 'trust') return filesOfDiff(diff);
  if (subject !== 'keep_changes') return filesOfCall(diff).map((it) => ({ path: it.label, diff: it.diff }));
  const withoutDiff = input.paths.filter((path) => !diff.includes(path));
  return [...filesOfDiff(diff), ...withoutDiff.map((path) => ({ path, diff: '' }))];
}

export interface QuestionPrompt {
  choices: Choice<string>[];
  /** The label for an answer in the person's own words. */
  own: string;
}

export const declineLabel = 'Decline to answer';

export function questionPrompt({ choices = [], defaultAnswer, optional }: Question): QuestionPrompt {
  const fallback =
    defaultAnswer === undefined ? '' : ` (with no answer in time: ${[defaultAnswer].flat().join(', ')})`;
  return {
    choices: [
      ...[...new Set(choices)].map((choice) => ({ value: choice, label: choice })),
      ...(optional ? [{ value: '', label: 'Skip' }] : []),
    ],
    own: (choices.length > 0 ? 'Something else' : 'Type an answer') + fallback,
  };
}

/** What was picked or typed, in the shape that the Host takes for this question. */
export function answerTo({ multiple }: Question, given: string[]): string | string[] {
  return multiple ? given : given.join(', ');
}

/** Puts the questions one by one. `ask` gives nothing where the person declines, which declines them all. */
export async function askInTurn(
  questions: Question[],
  ask: (question: Question, index: number) => Promise<string[] | undefined>,
): Promise<InteractionResponse> {
  const answers: (string | string[])[] = [];
  for (const [index, question] of questions.entries()) {
    const given = await ask(question, index);
    if (!given) return { kind: 'cancel' };
    answers.push(answerTo(question, given));
  }
  return { kind: 'question', answers };
}
