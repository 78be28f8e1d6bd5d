import { z } from 'zod';
import { type Question, question } from '../contract/interaction.ts';
import { defineTool } from './define.ts';

const boxes = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };

/** The list needs no store of its own: it is the input of the Session's latest call. */
export const todoWrite = defineTool({
  name: 'todo_write',
  description:
    'Show the user your checklist for work of three steps or more. Each call replaces the whole list. Keep one step in_progress, and mark a step completed as soon as it is done and checked, never before.',
  input: z.object({
    todos: z.array(
      z.object({
        content: z.string().min(1).describe('The step, in one line.'),
        status: z.enum(['pending', 'in_progress', 'completed']),
      }),
    ),
  }),
  aliases: {
    names: ['update_plan', 'write_todos'],
    params: { todos: ['plan'], content: ['step', 'description'] },
    unused: ['activeForm', 'id', 'priority', 'explanation'],
  },
  parallel: true,
  intent: () => ({ kind: 'none' }),
  run: async ({ todos }) => ({
    text:
      todos.map(({ content, status }) => `${boxes[status]} ${content}`).join('\n') || 'The list is empty.',
  }),
});

const goOnAlone = 'Do not ask again. Go on where a safe assumption will do, and say what it was.';

/** A default is named as one, so that the model never reports it as the user's choice. */
function afterExpiry(questions: Question[]): string {
  if (!questions.some(({ defaultAnswer }) => defaultAnswer)) return `Nobody answered in time. ${goOnAlone}`;
  const pairs = questions.map(
    (asked) => `Question: ${asked.question}\nDefault answer: ${asked.defaultAnswer || '(none)'}`,
  );
  return [`Nobody answered in time, so the default answers stand. ${goOnAlone}`, ...pairs].join('\n\n');
}

/** Other agents give each choice a label and a description. */
function choicesFromOptions(given: unknown): { choices: string[] } | undefined {
  const option = z.strictObject({ label: z.string(), description: z.string().optional() });
  const options = z.array(option).safeParse(given).data;
  return (
    options && {
      choices: options.map((it) => (it.description ? `${it.label}: ${it.description}` : it.label)),
    }
  );
}

export const askUser = defineTool({
  name: 'ask_user',
  description:
    'Ask the user and wait for the answers. Use it only for a decision that is theirs, costly to get wrong, and that the project cannot tell you, not for leave to go on or to use a tool. Put all your questions in one call. Give `choices` where you can, the one you advise first, and set `multiple` if several may be picked. Give a `defaultAnswer` where one is safe: it stands if nobody answers in time.',
  input: z.object({ questions: z.array(question).min(1) }),
  aliases: {
    names: ['ask_user_question', 'question', 'request_user_input'],
    params: { choices: ['options'], multiple: ['multiSelect'] },
    convert: { choices: choicesFromOptions },
    unused: ['header', 'id'],
  },
  intent: ({ questions }) => ({ kind: 'question', questions }),
  async run({ questions }, { response }) {
    if (!response) return { text: afterExpiry(questions) };
    if (response.kind !== 'question') return { text: `The user declined to answer. ${goOnAlone}` };
    const pairs = questions.map((asked, index) => {
      const answer = [response.answers[index] ?? []].flat().join('; ');
      return `Question: ${asked.question}\nAnswer: ${answer || '(none)'}`;
    });
    return { text: pairs.join('\n\n') };
  },
});

export const exitPlanMode = defineTool({
  name: 'exit_plan_mode',
  description:
    'Only for plan mode: give the user your finished plan to approve. Approval ends plan mode, and you then carry the plan out. If it is rejected, revise it by their reason.',
  input: z.object({
    plan: z
      .string()
      .min(1)
      .describe('The whole plan in Markdown: what changes where, why, and how to check it.'),
  }),
  intent: ({ plan }) => ({ kind: 'plan', plan }),
  async run(_, { response }) {
    const decision = response?.kind === 'permission' ? response.decision : undefined;
    const note = decision?.type === 'allow_once' && decision.note ? ` The user adds: ${decision.note}` : '';
    return { text: `The plan is approved and plan mode is over. Carry it out now.${note}` };
  },
});
