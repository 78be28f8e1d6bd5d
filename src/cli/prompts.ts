import * as clack from '@clack/prompts';
import type { Choice } from '../client/prompts.ts';
import { messageOf } from '../contract/errors.ts';
import { Interrupted } from './exit.ts';
import { safe, safeLine } from './output.ts';
import { keyboard } from './terminal.ts';

// Each of these asks on stderr, and throws `Interrupted` on Ctrl-C or when `signal` aborts.

export async function choose<Value>(
  message: string,
  choices: Choice<Value>[],
  signal?: AbortSignal,
): Promise<Value> {
  const at = answerOf(
    await clack.select({ ...common(message, signal), options: toOptions(choices), maxItems: 12 }),
  );
  return (choices[at] as Choice<Value>).value;
}

export async function chooseSome<Value>(
  message: string,
  choices: Choice<Value>[],
  signal?: AbortSignal,
): Promise<Value[]> {
  const chosen = answerOf(
    await clack.multiselect({ ...common(message, signal), options: toOptions(choices) }),
  );
  return choices.filter((_, at) => chosen.includes(at)).map(({ value }) => value);
}

export async function askText(message: string, signal?: AbortSignal): Promise<string> {
  return answerOf(await clack.text({ ...common(message, signal), validate: notEmpty })).trim();
}

/** Enter alone takes `usual`. What `read` throws is shown, and the question stays. */
export async function askOrUsual(
  message: string,
  usual: string,
  read: (text: string) => string,
): Promise<string> {
  const validate = (text?: string): string | undefined => {
    try {
      return void read(text || usual);
    } catch (error) {
      return messageOf(error);
    }
  };
  const shown = { placeholder: usual, defaultValue: usual };
  return read(answerOf(await clack.text({ ...common(message), ...shown, validate })));
}

export async function askSecret(message: string): Promise<string> {
  return answerOf(await clack.password({ ...common(message), validate: notEmpty })).trim();
}

function common(message: string, signal?: AbortSignal): clack.CommonOptions & { message: string } {
  if (signal?.aborted) throw new Interrupted();
  return { message: safe(message), input: keyboard(), output: process.stderr, signal };
}

function toOptions(choices: Choice<unknown>[]): clack.Option<number>[] {
  return choices.map(({ label, hint }, value) => ({
    value,
    label: safeLine(label),
    hint: hint && safeLine(hint),
  }));
}

function notEmpty(text: string | undefined): string | undefined {
  return text?.trim() ? undefined : 'Type something, or press Ctrl-C.';
}

function answerOf<Value>(answer: Value | typeof clack.CANCEL_SYMBOL): Value {
  if (typeof answer === 'symbol') throw new Interrupted();
  return answer;
}
