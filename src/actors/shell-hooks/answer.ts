// Runs one shell hook as a managed process, and reads what it answers.

import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { finished } from 'node:stream/promises';
import type { Env } from '../../contract/common.ts';
import { isRecord, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { headAndTail } from '../../contract/text.ts';
import { within } from '../../contract/waits.ts';
import { explained } from '../../system/own-fault.ts';
import { shellEnvironment } from '../../tools/environment.ts';
import type { Outcome } from '../../tools/processes/managed-process.ts';
import { Output } from '../../tools/processes/output.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import { secretsOf } from '../tool-call/secrets.ts';
import { folderOf, type ShellHook, scriptsOf } from './hook.ts';

/** It holds no secret, and each text is bounded. */
export interface Answer {
  /** Why it did not run to an end of its own. */
  failure?: string;
  /** Why nobody can tell what it would have said, or what it meant. */
  doubt?: string;
  /** These three are reasons, and may be empty. */
  block?: string;
  ask?: string;
  stop?: string;
  allows?: boolean;
  updatedInput?: Record<string, unknown>;
  /** For the model. */
  context?: string;
  /** For people. */
  messages?: string[];
}

interface Ended extends Outcome {
  stdout: string;
  stderr: string;
}

const fieldsOfEvent = [
  'hookEventName',
  'permissionDecision',
  'permissionDecisionReason',
  'updatedInput',
  'additionalContext',
];

/** Without `--norc`, bash takes a socket on its stdin for a remote login, and reads `.bashrc`. */
export function shellLine(command: string): string[] {
  return existsSync('/bin/bash') ? ['/bin/bash', '--norc', '-c', command] : ['/bin/sh', '-c', command];
}

/** It never throws. Once `signal` aborts it settles, but only after its process has ended. */
export async function answerOf(
  run: RunIdentity<SessionParts>,
  hook: ShellHook,
  input: object,
  signal: AbortSignal,
  variables: Env = {},
): Promise<Answer> {
  if (hook.fault) return { doubt: hook.fault };
  const { services, project } = run.session;
  try {
    const folder = folderOf(hook, project);
    const scripts = scriptsOf(hook, folder, services.environment.hostEnv.HOME);
    const [unanswered] = services.checkpoints.guards?.unanswered(folder, scripts) ?? [];
    if (unanswered) {
      const cause = `${unanswered} changed while a sandboxed command or job ran, and nobody has kept that change`;
      return { doubt: `${nameOf(hook)} was not run, since ${cause}.` };
    }
    const own: Env = {
      CLAUDE_PROJECT_DIR: folder,
      ...(hook.isOfSkill && { CLAUDE_SKILL_DIR: dirname(hook.source) }),
      // Or `import json` would run a `json.py` that the model has put at the Project's top.
      ...(/\bpython[\d.]* +(-c|-m +json)/.test(hook.command) && { PYTHONSAFEPATH: '1' }),
      ...variables,
    };
    const filled = (word: string): string => word.replace(/\$\{(\w+)\}/g, (all, name) => own[name] ?? all);
    const argv = hook.args ? [hook.command, ...hook.args].map(filled) : shellLine(hook.command);
    const ended = await runProgram(run, { ...hook, argv, folder, variables: own }, input, signal);
    const secrets = secretsOf(services.environment, project.workDir, run.authority.env);
    const strike = (text: string): string => secrets.strike(text).toWellFormed();
    const missing = scripts.find((path) => !existsSync(join(folder, path)));
    if (ended.stdout || ended.stderr) secrets.refresh();
    return read(hook, ended, missing, strike);
  } catch (error) {
    return { failure: `${nameOf(hook)} failed: ${explained(error)}` };
  }
}

export function nameOf({ event, label, source }: ShellHook): string {
  return `The ${event} hook \`${label}\` of ${source}`;
}

export async function runProgram(
  { session, runId, authority }: RunIdentity<SessionParts>,
  {
    label,
    argv,
    folder,
    variables,
    timeoutMs,
  }: Pick<ShellHook, 'label' | 'timeoutMs'> & { argv: string[]; folder: string; variables?: Env },
  input: object,
  signal: AbortSignal,
): Promise<Ended> {
  const { environment, processes } = session.services;
  const secrets = environment.secrets(authority.env);
  const env = shellEnvironment(authority.env, environment.hostEnv, secrets, environment.variables());
  await session.journal.stored();
  const process = await processes.startService({
    label: `hook: ${label}`,
    // Node's pipes are sockets, which a script can't open as `/dev/stdin`.
    argv: ['/bin/sh', '-c', '/bin/cat | "$@"', 'hook', ...argv],
    env: { ...env, ...variables },
    workDir: folder,
    sessionId: session.id,
    runId,
    owner: authority.owner,
    timeoutMs,
    signal,
  });
  const end = (): void => void process.end();
  signal.addEventListener('abort', end);
  const { stdin, stdout } = process.pipes;
  const output = new Output(limits.shellHookOutputBytes);
  stdout.setEncoding('utf8').on('data', (text: string) => output.append(text));
  stdin.end(`${JSON.stringify(input)}\n`);
  const outcome = await process.finished.finally(() => signal.removeEventListener('abort', end));
  await within(
    limits.killConfirmMs,
    finished(stdout).catch(() => {}),
  );
  stdout.destroy();
  return { ...outcome, stdout: output.take().text.trim(), stderr: process.output.take().text.trim() };
}

function read(
  hook: ShellHook,
  { cause, code, stdout, stderr }: Ended,
  missing: string | undefined,
  strike: (text: string) => string,
): Answer {
  const clean = (text: unknown): string =>
    typeof text === 'string' ? headAndTail(strike(text), limits.shellHookTextLength).toWellFormed() : '';
  const failed = (how: string): Answer => ({ failure: `${nameOf(hook)} ${how}. ${clean(stderr)}`.trim() });
  if (cause === 'timed_out') return failed(`gave no answer in ${hook.timeoutMs / 1000} s`);
  // A shell gives 128 and the signal's number for a program that was killed.
  if (cause !== 'exited' || code === null || (code > 128 && code < 160)) return failed('was killed');
  if (code === 126 || code === 127) return failed('could not be started');
  // Node gives a plain 1 for a script that is not there, and Python a 2.
  if (code !== 0 && missing && /no such file|cannot find/i.test(stderr) && stderr.includes(basename(missing)))
    return failed(`could not be started, since ${missing} is missing`);

  const json = objectIn(stdout);
  const isText = !json && code === 0 && (hook.event === 'UserPromptSubmit' || hook.event === 'SessionStart');
  const answer: Answer = json
    ? readJson(hook, json, clean, strike)
    : { context: isText ? clean(stdout) : '' };
  if (code === 2) return { ...answer, block: answer.block || clean(stderr) };
  if (code !== 0) {
    const message = `${nameOf(hook)} ended with code ${code}, which blocks nothing. ${clean(stderr)}`.trim();
    return json && answer.block !== undefined ? answer : { ...answer, allows: false, messages: [message] };
  }
  const isBroken = !json && /"(permissionDecision|decision|continue)"\s*:/.test(stdout);
  return isBroken ? { doubt: `${nameOf(hook)} printed a decision that is not one JSON object.` } : answer;
}

function objectIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) && !isTooDeep(value, limits.jsonDepth / 2) ? value : undefined;
  } catch {
    return undefined;
  }
}

function readJson(
  hook: ShellHook,
  json: Record<string, unknown>,
  clean: (text: unknown) => string,
  strike: (text: string) => string,
): Answer {
  const specific = isRecord(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  // People mix up the two levels, and a misplaced `deny` must still deny.
  const fields = { ...json, ...specific };
  const decisions = [fields.permissionDecision, fields.decision].filter(Boolean);
  const says = (words: RegExp): boolean => decisions.some((it) => typeof it === 'string' && words.test(it));
  const reason = clean(fields.permissionDecisionReason ?? fields.reason);
  const unknown = Object.keys(specific).filter((key) => !fieldsOfEvent.includes(key) && specific[key]);
  const messages = [
    clean(fields.systemMessage),
    unknown.length > 0 && `${nameOf(hook)} gave ${clean(unknown.join(', '))}, which Troupe does not use.`,
  ];
  const struck = (_: string, value: unknown): unknown => (typeof value === 'string' ? strike(value) : value);
  return {
    messages: messages.flatMap((it) => it || []),
    context: clean(fields.additionalContext),
    allows: says(/^(allow|approve)$/i),
    ...(fields.continue === false && { stop: clean(fields.stopReason) }),
    ...(says(/^(deny|block)$/i) && { block: reason }),
    ...(says(/^ask$/i) && { ask: reason }),
    ...(decisions.length > 0 &&
      !says(/^(allow|approve|deny|block|ask)$/i) && {
        doubt: `${nameOf(hook)} gave a decision that Troupe does not know: ${clean(JSON.stringify(decisions[0]))}.`,
      }),
    ...(isRecord(fields.updatedInput) && {
      updatedInput: JSON.parse(JSON.stringify(fields.updatedInput), struck),
    }),
  };
}
