import { readCallables, slashLineOf } from '../../client/callable.ts';
import type { ProductClient } from '../../client/node.ts';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import type { Run } from '../../contract/run.ts';
import type { Session } from '../../contract/session.ts';
import { type CommonOptions, registerHere, withClient } from '../connect.ts';
import { exitCodeOfRun, Interrupted, usageError } from '../exit.ts';
import { hint, shellWord } from '../hosting/hint.ts';
import { note, safeLine } from '../output.ts';
import { wholeId } from '../session-id.ts';
import { readStdin } from '../stdin.ts';
import { whereTheWorkIs } from '../worktree.ts';
import { ContinueJob } from './continue-job.ts';
import { extrasFrom, type InputOptions, inFlagsWords, rightsAsFlags } from './input.ts';
import { Job } from './job.ts';
import { createTextPrinter, jsonPrinter } from './printers.ts';
import { openSession, settingsFrom } from './session.ts';
import { runStoppably } from './signals.ts';

export interface PrintOptions extends CommonOptions, InputOptions {
  /** `true` where the flag came with no text. */
  prompt?: string | true;
}

const figuresMs = 3000;

/** `troupe -p`: one prompt, its Run, and an exit code that says how it ended. */
export function print(options: PrintOptions, words: string[]): Promise<void> {
  return doJob(options, Job, () => readPrompt(options.prompt, words));
}

/** `troupe sessions continue`: the same, with no prompt. */
export function continueRun(options: PrintOptions, session: string): Promise<void> {
  return doJob({ ...options, session }, ContinueJob, async () => '');
}

async function doJob(
  options: PrintOptions,
  Kind: typeof Job,
  readText: () => Promise<string>,
): Promise<void> {
  const report = options.json ? jsonPrinter : createTextPrinter();
  const commandFor = (sessionId: string): string =>
    hint(
      `sessions continue ${shellWord(sessionId)}${options.wait ? ' --wait' : ''}${rightsAsFlags(options)}`,
    );
  let session: Session | undefined;
  try {
    const settings = settingsFrom(options, process.env);
    const extras = await extrasFrom(options);
    const text = await readText();
    const { run, spent } = await withClient(options, async (client) => {
      await refuseSlashCommand(client, text, () => sessionOrProject(client, options));
      const sessionId = await openSession(client, options, settings);
      session = await client.sessions.read(sessionId);
      const job = new Kind(client, sessionId, report, options.wait === true, extras);
      const run = await runStoppably(job, text).catch(async (error) => {
        // A refused Input leaves no empty Session for `--continue` to find.
        if (options.session === undefined && !options.continue && (await job.wasRefused())) {
          session = undefined;
          await client.sessions.delete(sessionId).catch(() => {});
        }
        throw inFlagsWords(error, options);
      });
      return { run, spent: options.json ? await spentBy(client, run) : undefined };
    });
    const { sessionId, runId, phase, result, error, receipt } = run;
    const continueCommand = phase === 'completed' ? undefined : commandFor(sessionId);
    await report({
      type: 'result',
      sessionId,
      runId,
      phase,
      result,
      output: result?.output,
      error,
      denied: receipt?.denied ?? [],
      moreDenied: receipt?.moreDenied,
      receipt,
      ...spent,
      continueCommand,
      worktree: session?.worktree,
    });
    if (!options.json) for (const line of adviceAfter(run, continueCommand, options)) note(line);
    process.exitCode = exitCodeOfRun(run);
  } catch (error) {
    const code =
      error instanceof TroupeError ? error.code : error instanceof Interrupted ? 'interrupted' : 'internal';
    const lostId = error instanceof TroupeError && code === 'outcome_unknown' && error.details.sessionId;
    const continueCommand = typeof lostId === 'string' ? commandFor(lostId) : undefined;
    await report({ type: 'error', code, message: messageOf(error), continueCommand });
    if (continueCommand && !options.json) note(safeLine(`To continue: ${continueCommand}`));
    throw error;
  } finally {
    for (const line of session ? whereTheWorkIs(session) : []) note(safeLine(line));
  }
}

async function sessionOrProject(
  client: ProductClient,
  options: PrintOptions,
): Promise<{ projectId: string; id?: string }> {
  return options.session === undefined
    ? registerHere(client, options)
    : client.sessions.read(await wholeId(client, options.session));
}

/** The result is worth more than its figures, so a Host that has gone meanwhile is not waited for. */
function spentBy({ statistics }: ProductClient, { runId }: Run): Promise<object | undefined> {
  return statistics.readRun(runId, { signal: AbortSignal.timeout(figuresMs) }).catch(() => undefined);
}

function adviceAfter({ result, error }: Run, command: string | undefined, { wait }: PrintOptions): string[] {
  if (!command) return result?.text.trim() ? [] : ['The turn completed without an answer.'];
  const couldWait = error?.kind === 'rate_limit' && !wait;
  return [
    ...(couldWait ? ['With --wait, a usage limit that resets within six hours is waited out.'] : []),
    safeLine(`To continue: ${command}`),
  ];
}

async function readPrompt(prompt: PrintOptions['prompt'], words: string[]): Promise<string> {
  const typed = (typeof prompt === 'string' ? [prompt, ...words] : words).join(' ');
  const text = [typed, await readStdin()].filter((part) => part.trim()).join('\n\n');
  if (!text) throw usageError(`The prompt is empty. Give it as ${hint('-p "prompt"')}, or pipe it in.`);
  return text;
}

// `-p` has nobody to show a menu to. Sent as text, a built-in command is something the model would try to do itself.

/** Throws if the text is a built-in slash command, or an unknown one. `readSession` is called only after a slash. */
export async function refuseSlashCommand(
  client: ProductClient,
  text: string,
  readSession: () => Promise<{ projectId: string; id?: string }>,
): Promise<void> {
  const line = slashLineOf(text);
  if (!line) return;
  const { facesWith, findCommand } = await import('../../client/commands/table.ts');
  const command = await findCommand(line, async () => readCallables(client, (await readSession()).projectId));
  if (!command) {
    const { refuseUnknown } = await import('../../client/commands/unknown.ts');
    return refuseUnknown(client, (await readSession()).projectId, line, 'shell');
  }
  const { id } = await readSession();
  const words = id
    ? command.inShell?.replace(/\[ID\]|\bID\b/, () => shellWord(id))
    : command.inShell?.replace(' [ID]', '');
  const wayOut = words ? `In a shell, run: ${hint(words)}` : 'To send it as text, put a space before it.';
  throw usageError(`/${command.name} is a command of ${facesWith(command)}, so nothing was sent. ${wayOut}`);
}
