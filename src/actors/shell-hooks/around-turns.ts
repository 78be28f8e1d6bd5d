// The shell hooks at a Session's start, on a prompt, around a compaction, while a person is asked, and at a Stop.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import type { RunError } from '../../contract/run.ts';
import { isSpoken } from '../run/cut.ts';
import type { RunParts } from '../run/run-parts.ts';
import { authorOf } from '../tool-call/checkpoint.ts';
import { nameOf, runProgram, shellLine } from './answer.ts';
import { recordChanges } from './changes.ts';
import { agentType, contextNotice, fire, hooksFor, type Said, tell } from './fire.ts';
import type { ShellHook } from './hook.ts';

/** Nothing where no hook is due, so that a Run with none goes on in the same tick. An error ends the Run. */
export function beforeRequest(
  run: RunParts,
  isFirst: boolean,
  signal: AbortSignal,
): Promise<RunError | undefined> | undefined {
  const { root, journal, services } = run.session;
  if (run.session !== root) return undefined;
  const source = journal.row.totals.requests > 0 ? 'resume' : 'startup';
  const starting =
    isFirst && !services.hookVariables.has(journal.row.incarnation) ? hooksFor(run, 'SessionStart') : [];
  const screening = hooksFor(run, 'UserPromptSubmit');
  if (starting.length + screening.length === 0) return undefined;
  const work = async (): Promise<RunError | undefined> => {
    if (starting.length > 0) await startSession(run, source, signal);
    return screening.length > 0 ? screenPrompts(run, screening, isFirst, signal) : undefined;
  };
  return work();
}

export async function startSession(
  run: RunParts,
  source: 'startup' | 'resume' | 'compact',
  signal: AbortSignal,
): Promise<void> {
  const { root, journal, services, settings } = run.session;
  const id = journal.row.incarnation;
  const hooks = run.session === root ? hooksFor(run, 'SessionStart', source) : [];
  let exported: Env = {};
  if (hooks.length > 0) {
    const folder = await mkdtemp(join(tmpdir(), 'troupe-env-'));
    try {
      const file = join(folder, 'env.sh');
      await writeFile(file, '');
      const fields = { source, model: settings.current().model };
      for (const said of await fire(run, withFields(hooks, fields), signal, { CLAUDE_ENV_FILE: file })) {
        addContext(run, said);
        if (said.block !== undefined)
          tell(run, `${nameOf(said.hook)} can block nothing. It says: ${said.block}`);
      }
      if ((await readFile(file).catch(() => '')).length > 0) exported = await exportsOf(run, file, signal);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  signal.throwIfAborted();
  if (source !== 'compact' || hooks.length > 0)
    services.hookVariables.set(id, { ...services.hookVariables.get(id), ...exported });
}

/** The file is a script, so only a shell can tell what it sets. */
async function exportsOf(run: RunParts, file: string, signal: AbortSignal): Promise<Env> {
  const argv = [...shellLine('env -0; printf "\\0"; . "$0" >&2; env -0'), file];
  const launch = { label: 'CLAUDE_ENV_FILE', argv, folder: run.session.project.workDir };
  const { stdout } = await runProgram(run, { ...launch, timeoutMs: limits.promptHookMs }, {}, signal);
  const [before = [], after = []] = stdout.split('\0\0').map((it) => it.split('\0'));
  if (after.join('') === '' && !signal.aborted)
    tell(run, 'CLAUDE_ENV_FILE did not run to its end, so it sets nothing.');
  const changed = after.filter((it) => !before.includes(it) && !/^(_|PWD|OLDPWD|SHLVL)=|^$/.test(it));
  return Object.fromEntries(changed.map((it) => it.split(/=(.*)/s, 2)));
}

/** It goes by the history, so that a prompt whose hooks a Stop or a crash cut short is screened by the next Run. */
async function screenPrompts(
  run: RunParts,
  hooks: ShellHook[],
  isFirst: boolean,
  signal: AbortSignal,
): Promise<RunError | undefined> {
  const { transcript } = run.session;
  const entries = await transcript.entries();
  const unsent = entries.slice(entries.findLastIndex((it) => 'origin' in it && it.origin) + 1);
  let message: string | undefined;
  for (const entry of unsent) {
    if (entry.type !== 'user' || !entry.inputId || entry.screened) continue;
    const answers = await fire(run, withFields(hooks, { prompt: entry.text }), signal);
    const blocker = answers.find(({ block, stop }) => (block ?? stop) !== undefined);
    if (!blocker) signal.throwIfAborted();
    transcript.change({ ...entry, screened: blocker ? 'blocked' : 'passed' });
    if (!blocker) for (const said of answers) addContext(run, said);
    else {
      if (message) tell(run, message);
      message = `${nameOf(blocker.hook)} kept a prompt from the model. ${blocker.block ?? ''}`.trim();
    }
  }
  signal.throwIfAborted();
  if (!message) return undefined;
  const isOwn = (await transcript.entries()).some((it) => it.runId === run.runId && isSpoken(it));
  if (isFirst && !isOwn) return { kind: 'hook', message };
  return void tell(run, message, "A hook of the user's withheld a message of theirs. Go on without it.");
}

/** Why the context must not be compacted, if a hook says so. */
export async function beforeCompaction(
  run: RunParts,
  instructions: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const trigger = run.kind === 'compaction' ? 'manual' : 'auto';
  const fields = { trigger, custom_instructions: instructions ?? '' };
  const answers = await fire(run, withFields(hooksFor(run, 'PreCompact', trigger), fields), signal);
  signal.throwIfAborted();
  const blocker = answers.find(({ block }) => block !== undefined);
  return blocker && `${nameOf(blocker.hook)} blocked the compaction. ${blocker.block}`.trim();
}

/** Nothing waits for these. */
export function notify(run: RunParts, { kind, options }: Interaction): void {
  const [type, message] =
    kind === 'permission'
      ? ['permission_prompt', `Troupe needs your permission to use ${options.toolName}`]
      : ['elicitation_dialog', 'Troupe has a question for you'];
  const fields = { notification_type: type, title: 'Troupe', message };
  const hooks = hooksFor(run, 'Notification', type);
  if (hooks.length > 0) void fire(run, withFields(hooks, fields), run.toolset.signal);
}

export function stopHooks(run: RunParts): ShellHook[] {
  const { session } = run;
  return session === session.root ? hooksFor(run, 'Stop') : hooksFor(run, 'SubagentStop', agentType(session));
}

/** What the hooks have against the model's stopping, if anything. */
export async function atStop(
  run: RunParts,
  { lastReply, wasSentBack }: { lastReply: string; wasSentBack: boolean },
  signal: AbortSignal,
): Promise<string | undefined> {
  const { session, runId } = run;
  const hooks = stopHooks(run);
  const fields = {
    stop_hook_active: wasSentBack,
    last_assistant_message: lastReply,
    ...(session !== session.root && { agent_transcript_path: '/dev/null' }),
  };
  const work = (): Promise<Said[]> => fire(run, withFields(hooks, fields), signal);
  // People format here too. Such a change goes with the last entry, and is to the files that the Run changed.
  const changed = session.receipts.of(runId).files.map(({ path }) => path);
  const author = authorOf(run, session.journal.row.head?.id ?? '', 'Stop hook');
  const mayChange = changed.length > 0 && hooks.some(({ isAsync }) => !isAsync);
  const answers = await (mayChange ? recordChanges(run, author, changed.join('\n'), [], work) : work());
  signal.throwIfAborted();
  if (answers.some(({ stop }) => stop !== undefined)) return undefined;
  const reasons = answers.flatMap(({ block, context }) =>
    block === undefined ? context || [] : [block || 'It gave no reason.', context || []].flat(),
  );
  return reasons.join('\n\n') || undefined;
}

function withFields(hooks: ShellHook[], fields: object): { hook: ShellHook; fields: object }[] {
  return hooks.map((hook) => ({ hook, fields }));
}

function addContext(run: RunParts, said: Said): void {
  for (const { text, toModel } of contextNotice(said)) tell(run, text, toModel);
}
