// What a call's row says of it for the receipts of its Runs.
import { relative } from 'node:path';
import type { Recording } from '../../checkpoints/recording.ts';
import { limits } from '../../contract/limits.ts';
import type { ReceiptCommand } from '../../contract/receipt.ts';
import { headAndTailOfLine } from '../../contract/text.ts';
import type { CallEffects } from '../../store/rows.ts';
import { type Checks, readChecks } from '../../tools/policy/checks.ts';
import type { Outcome } from '../../tools/processes/managed-process.ts';
import type { ToolResult } from '../../tools/tool.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import type { Cleared } from './check.ts';
import { secretsOf } from './secrets.ts';

type Command = NonNullable<CallEffects['command']>;

/** A Run, and then those that it works for. */
export function runIdsOf({ session, runId }: RunIdentity<SessionParts>): string[] {
  return [runId, ...(session.agents.find(session.actorPath)?.turn?.parentRunIds ?? [])];
}

/** Those of a call that begins now. */
export function newEffects(run: RunIdentity<SessionParts>, facts: Partial<CallEffects>): CallEffects {
  const { journal, services } = run.session;
  return {
    runIds: runIdsOf(run),
    order: journal.nextSeq(),
    afterChange: services.checkpoints.lastSeq,
    ...facts,
  };
}

/** A command that has yet to end, as it may be stored. */
export function commandOf(
  { session, authority }: RunIdentity<SessionParts>,
  text: string,
  checks: Checks | undefined,
  workdir?: string,
): Command {
  const { services, project, actorPath, root } = session;
  const secrets = secretsOf(services.environment, project.workDir, authority.env).learnFrom(text);
  const clean = (raw: string): string =>
    headAndTailOfLine(secrets.strike(raw).toWellFormed(), limits.receiptCommandLength);
  return {
    command: clean(text),
    exitCode: null,
    ending: 'running',
    ...(workdir && { workdir: clean(workdir) }),
    ...(checks && { ...checks, check: clean(checks.check) }),
    ...(session !== root && { actorPath }),
  };
}

/** Nothing for a call that can change no file. Until its end says otherwise, its changes are unseen. */
export async function effectsOf(
  run: RunIdentity<SessionParts>,
  { tool, intent }: Cleared,
  isRunsCheck: boolean,
): Promise<CallEffects | undefined> {
  if (intent.kind === 'edit') return newEffects(run, { isEdit: true, isUnseen: true });
  if (!tool.changesFiles) return undefined;
  if (intent.kind !== 'shell' || intent.typedInto) return newEffects(run, { isUnseen: true });
  const { command: text, folder } = intent;
  const checks = (await readChecks(text)) ?? (isRunsCheck ? { check: text } : undefined);
  const command = commandOf(run, text, checks, folder && relative(run.session.project.workDir, folder));
  return newEffects(run, { command: isRunsCheck ? { ...command, required: true } : command, isUnseen: true });
}

/** Completes the effects of a call that has returned, and whose changes have been looked for. */
export function noteResult(
  { session }: RunIdentity<SessionParts>,
  { callId, effects }: { callId: string; effects: CallEffects },
  { exit, job, unconfirmed }: ToolResult,
  { sandbox }: Cleared,
  recording: Recording | undefined,
): void {
  const { command, isEdit } = effects;
  const isPlan = session.settings.current().permissionMode === 'plan';
  const isReadOnly = isPlan && !recording && sandbox.observation.state === 'applied';
  const isWatched = isEdit || isReadOnly || (recording !== undefined && recording.doubt !== 'unwatched');
  effects.isUnseen = !isWatched || unconfirmed === true;
  if (!command) return;
  if (exit) effects.command = ended(command, exit);
  // It failed before a process began.
  else if (!job) Object.assign(effects, { command: undefined, isUnseen: false });
  if (!job) return;

  const { receipts, services, project } = session;
  command.background = true;
  const follow = async (): Promise<void> => {
    effects.command = ended(command, await job);
    effects.isUnseen = true;
    receipts.restage(callId);
    const problem = await services.checkpoints.settle(project);
    effects.isUnseen = !isWatched || problem !== undefined;
    receipts.restage(callId);
  };
  follow().catch((error) => services.checkpoints.report(error));
}

function ended({ ending: _, ...command }: Command, { cause, code }: Outcome): Command {
  if (cause === 'exited' && code !== null) return { ...command, exitCode: code };
  const ending: ReceiptCommand['ending'] = cause === 'exited' ? 'killed' : cause;
  return { ...command, ending };
}
