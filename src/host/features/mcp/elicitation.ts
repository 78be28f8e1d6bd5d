// A server's form as questions, and the answers as the values that it asked for.
import type { ElicitResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { Interaction, Question } from '../../../contract/interaction.ts';
import { limits } from '../../../contract/limits.ts';

/** Gives the question as it ended. */
type Ask = (questions: Question[]) => Promise<Interaction>;
type Value = NonNullable<ElicitResult['content']>[string];

const titled = z.array(z.object({ const: z.string(), title: z.string().optional() })).optional();
const options = z.object({
  enum: z.array(z.string()).optional(),
  enumNames: z.array(z.string()).optional(),
  oneOf: titled,
  anyOf: titled,
});
const bound = z.number().optional();
const field = options.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: z.string().optional(),
  description: z.string().optional(),
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).nullish(),
  format: z.string().optional(),
  items: options.optional(),
  ...{ minimum: bound, maximum: bound, minLength: bound, maxLength: bound, minItems: bound, maxItems: bound },
});
type Field = z.infer<typeof field>;

const request = z.union([
  z.object({ mode: z.literal('url'), message: z.string(), url: z.url({ protocol: /^https?$/ }) }),
  z.object({
    message: z.string(),
    requestedSchema: z.object({
      properties: z.record(z.string(), field).default({}),
      required: z.array(z.string()).default([]),
    }),
  }),
]);

const formats: Record<string, [z.ZodType, string] | undefined> = {
  email: [z.email({ pattern: z.regexes.unicodeEmail }), 'an email address'],
  uri: [z.url(), 'a whole address, such as https://example.com'],
  date: [z.iso.date(), 'a date, such as 2026-01-31'],
  'date-time': [z.iso.datetime({ offset: true }), 'a time, such as 2026-01-31T09:00:00Z'],
};

/** A person's no is `decline`. A question that nobody answered, or that a Stop took back, is `cancel`. */
export async function elicit(server: string, given: unknown, ask: Ask): Promise<ElicitResult> {
  const { data } = request.safeParse(given);
  if (!data) throw new Error('Troupe shows only forms of plain fields, and http or https addresses.');
  if (JSON.stringify(data).length > limits.mcpFormLength)
    throw new Error(`The question is longer than ${limits.mcpFormLength} characters.`);
  const opening = `The MCP server "${server}" asks: ${data.message}`;
  if ('url' in data) {
    // As a browser would read it, so that no look-alike letter hides the site.
    const { href, host } = new URL(data.url);
    const question = `${opening}\n\nIf you trust ${host}, open this address yourself:\n${href}`;
    return confirm(question, 'I have opened it', ask);
  }

  const { properties, required } = data.requestedSchema;
  let left = Object.entries(properties).map(([name, it]) => ({ name, it, fault: '' }));
  if (left.length === 0) return confirm(opening, 'Accept', ask, {});
  const content: [string, Value][] = [];
  for (let tries = 0; tries < limits.mcpFormTries; tries++) {
    const questions = left.map(({ name, it, fault }, at) =>
      questionOf(`${at === 0 ? `${opening}\n\n` : `For "${server}": `}${fault}`, name, it, required),
    );
    const { response } = await ask(questions);
    if (response?.kind !== 'question') return { action: response ? 'decline' : 'cancel' };
    left = left.flatMap(({ name, it }, at) => {
      const words = [response.answers[at] ?? []].flat().flatMap((word) => word.trim() || []);
      const value = words.length > 0 ? converted(it, words) : (it.default ?? undefined);
      if (value !== undefined) content.push([name, value]);
      const isSettled = value !== undefined || (words.length === 0 && !required.includes(name));
      return isSettled ? [] : { name, it, fault: 'That answer does not fit. ' };
    });
    if (left.length === 0) return { action: 'accept', content: Object.fromEntries(content) };
  }
  return { action: 'cancel' };
}

async function confirm(
  question: string,
  yes: string,
  ask: Ask,
  content?: ElicitResult['content'],
): Promise<ElicitResult> {
  const { response } = await ask([{ question, choices: [yes] }]);
  const word = response?.kind === 'question' ? response.answers.flat().join().trim() : '';
  if (word.toLowerCase() === yes.toLowerCase() || truthOf(word)) return { action: 'accept', content };
  return { action: response ? 'decline' : 'cancel' };
}

function questionOf(start: string, name: string, it: Field, required: string[]): Question {
  const labels = choicesOf(it);
  const fallback = [it.default ?? []].flat().map((value) => labels.get(value) ?? value);
  const hints = [wanted(it), fallback.length > 0 && `if skipped: ${fallback.join(', ')}`].filter(Boolean);
  const title = [it.title ?? name, it.description].filter(Boolean).join(': ');
  return {
    question: `${start}${title}${hints.length > 0 ? ` (${hints.join('; ')})` : ''}`,
    ...(labels.size > 0 && { choices: [...labels.values()] }),
    ...(it.type === 'array' && { multiple: true }),
    ...((fallback.length > 0 || !required.includes(name)) && { optional: true }),
  };
}

/** Each value with its label, which no other has. */
function choicesOf(it: Field): Map<Value, string> {
  if (it.type === 'boolean') return new Map<Value, string>().set(true, 'Yes').set(false, 'No');
  const { enum: values = [], enumNames, oneOf, anyOf } = it.items ?? it;
  const all = oneOf ?? anyOf ?? values.map((value, at) => ({ const: value, title: enumNames?.[at] }));
  const areApart = new Set(all.map(({ title }) => title)).size === all.length;
  return new Map(all.map(({ const: value, title }) => [value, (areApart && title) || value]));
}

function wanted(it: Field): string {
  const range = (least: number | undefined, most: number | undefined, unit = ''): string =>
    [least !== undefined && `at least ${least}${unit}`, most !== undefined && `at most ${most}${unit}`]
      .filter(Boolean)
      .join(', ');
  const kind = { number: 'a number', integer: 'a whole number' }[it.type as string];
  return [
    kind ?? formats[it.format ?? '']?.[1],
    range(it.minimum, it.maximum),
    range(it.minLength, it.maxLength, ' characters'),
    range(it.minItems, it.maxItems),
  ]
    .filter(Boolean)
    .join(', ');
}

/** Nothing, where the answer does not fit. */
function converted(it: Field, words: string[]): Value | undefined {
  const [word = ''] = words;
  const isWithin = (size: number, least = -Infinity, most = Infinity): boolean =>
    size >= least && size <= most;
  if (it.type === 'boolean') return truthOf(word);
  if (it.type === 'number' || it.type === 'integer') {
    const number = Number(word);
    const isNumber = it.type === 'integer' ? Number.isSafeInteger(number) : Number.isFinite(number);
    return isNumber && isWithin(number, it.minimum, it.maximum) ? number : undefined;
  }
  const choices = [...choicesOf(it)];
  const picked = words.flatMap((said) => {
    const choice =
      choices.find(([, label]) => label.trim() === said) ??
      choices.find((names) => names.some((name) => String(name).toLowerCase() === said.toLowerCase()));
    return choices.length === 0 ? said : choice ? String(choice[0]) : [];
  });
  if (picked.length < words.length) return undefined;
  const distinct = [...new Set(picked)];
  if (it.type === 'array') return isWithin(distinct.length, it.minItems, it.maxItems) ? distinct : undefined;
  const [text = ''] = picked;
  const hasFormat = formats[it.format ?? '']?.[0]?.safeParse(text).success ?? true;
  return hasFormat && isWithin([...text].length, it.minLength, it.maxLength) ? text : undefined;
}

function truthOf(word: string): boolean | undefined {
  return /^(y|yes|true)$/i.test(word) || (/^(n|no|false)$/i.test(word) ? false : undefined);
}
