import { messageOf, TroupeError } from '../../contract/errors.ts';
import { type CommonOptions, withClient } from '../connect.ts';
import { exitCodeOfRun, Interrupted, usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { readStdin } from '../stdin.ts';
import { Job } from './job.ts';
import { createTextPrinter, jsonPrinter } from './printers.ts';
import { openSession, type SessionOptions, settingsFrom } from './session.ts';
import { runStoppably } from './signals.ts';

export interface PrintOptions extends CommonOptions, SessionOptions {
  /** `true` where the flag came with no text. */
  prompt?: string | true;
}

/** `troupe -p`: one prompt, its Run, and an exit code that says how it ended. */
export async function print(options: PrintOptions, words: string[]): Promise<void> {
  const report = options.json ? jsonPrinter : createTextPrinter();
  try {
    const settings = settingsFrom(options, process.env);
    const text = await readPrompt(options.prompt, words);
    const run = await withClient(options, async (client) =>
      runStoppably(new Job(client, await openSession(client, options, settings), report), text),
    );
    const { sessionId, runId, phase, result, error } = run;
    await report({ type: 'result', sessionId, runId, phase, result, error });
    process.exitCode = exitCodeOfRun(run);
  } catch (error) {
    const code =
      error instanceof TroupeError ? error.code : error instanceof Interrupted ? 'interrupted' : 'internal';
    await report({ type: 'error', code, message: messageOf(error) });
    throw error;
  }
}

async function readPrompt(prompt: PrintOptions['prompt'], words: string[]): Promise<string> {
  const typed = (typeof prompt === 'string' ? [prompt, ...words] : words).join(' ');
  const text = [typed, await readStdin()].filter((part) => part.trim()).join('\n\n');
  if (!text) throw usageError(`The prompt is empty. Give it as ${hint('-p "prompt"')}, or pipe it in.`);
  return text;
}
