// What is typed into a job is a command by another route, and runs with the rights that the job began with.

import { oneLine } from '../../contract/text.ts';
import type { Job } from '../processes/processes.ts';
import type { Rights } from '../sandbox/sandbox.ts';
import { holdsHome } from '../secrets/homes.ts';
import { type CommandLine, readCommandLine } from './command-line.ts';
import { hasCatchers, objectionTo, sandboxFor } from './shell.ts';
import { allow, ask, granted, type JudgedCall, type Policy, refuse, type Verdict } from './verdict.ts';
import { programName } from './words.ts';

/** These read a language of their own, which rules can no more judge here than after `python3 -c`. */
const notShell =
  /^((i?python|pypy|lua)[\d.]*|pytest|pdb|node|deno|bun|irb|php|R|julia|ghci|gdb|lldb|psql|mysql|sqlite3)$/;
/** With a key that edits or completes, the history or an alias, the line that runs is not the one typed. */
const rewritten = /[^\P{Cc}\n]|![^\s=]|^\^|\b(alias|bind|fc)\b/mu;

const networks: Rights['network'][] = ['none', 'proxy', 'open'];

/** `typed` begins with the job's open line. No `allow` rule counts, since nothing says which program will read it. */
export async function judgeTyping(
  call: JudgedCall,
  typed: string,
  job: Job,
  policy: Policy,
): Promise<Verdict> {
  const { mode } = policy;
  const { id, command } = job.process.record;
  const program = hasCatchers(policy) ? await readCommandLine(command) : undefined;
  // A shell is not understood since its input was unknown, and that is what is judged here.
  const toProgram = program && objectionTo({ ...program, understood: true }, policy);
  const toText = program && objectionTo(await readTyped(typed, job, program), policy);
  for (const objection of [toText, toProgram]) if (objection?.refuses) return refuse(objection.reason);
  if (mode === 'full-access') return allow();

  const { observation, confinement } = await sandboxFor(policy, [
    ...policy.sandbox.variables,
    ...granted(policy, 'variable'),
  ]);
  const had = job.sandbox.confinement;
  if (!had && observation.state === 'fallback' && policy.sandbox.mode === 'required')
    return refuse(`The config requires a sandbox for commands, and there is none. ${observation.reason}`);
  const isConfined = had !== undefined && confinement !== undefined && isWithin(had, confinement);
  if (mode === 'plan' && !isConfined) {
    return refuse(
      'In plan mode nothing may be typed into a job that is not in the read-only sandbox. You can read it, or end it.',
    );
  }

  const grant = `${call.name}:${id}`;
  const tools = granted(policy, 'tool');
  const isFree = isConfined && ((mode !== 'ask' && !holdsHome(policy)) || tools.includes(call.name));
  if (!toText && (tools.includes(grant) || (isFree && !toProgram))) return allow(job.sandbox);
  const rights = isConfined
    ? 'runs in the sandbox'
    : had
      ? 'has rights or secrets that a new command would not get'
      : 'runs with no sandbox';
  const name = JSON.stringify(oneLine(command, 200));
  const reasons = [
    (toText ?? toProgram)?.reason,
    `It types into the job ${name}, which ${rights}.`,
    job.openLine && `It goes on from ${JSON.stringify(job.openLine)}.`,
  ];
  return ask(call, policy, {
    reason: reasons.filter(Boolean).join(' '),
    sandbox: job.sandbox,
    suggestions: toText ? [] : [{ kind: 'tool', value: grant, label: 'Type into this job until it ends' }],
    needsPerson: Boolean(toText ?? toProgram) || holdsHome(policy) || (had !== undefined && !isConfined),
  });
}

/** Whether a shell might run another line than the one that was typed. */
export function mayBeRewritten(typed: string): boolean {
  return rewritten.test(withoutEnds(typed));
}

/** Ctrl-D on an empty line only ends the input. */
function withoutEnds(typed: string): string {
  return typed
    .split('\n')
    .map((line) => (line === '\x04' ? '' : line))
    .join('\n');
}

async function readTyped(typed: string, { openLine }: Job, program: CommandLine): Promise<CommandLine> {
  const text = withoutEnds(typed);
  const line = await readCommandLine(text);
  // A program that takes single keys may have used up the open line.
  const alone = openLine ? await readCommandLine(text.slice(openLine.length)) : undefined;
  const names = program.commands.map(([first = '']) => programName(first)).filter((name) => name !== 'cd');
  const isCode = program.understood && names.length > 0 && names.every((name) => notShell.test(name));
  return {
    ...line,
    commands: [...line.commands, ...(alone?.commands ?? [])],
    wrapped: [...line.wrapped, ...(alone?.wrapped ?? [])],
    understood: isCode || (line.understood && !rewritten.test(text)),
  };
}

/** Whether a job can reach nothing that a command begun now could not. */
function isWithin(job: Rights, now: Rights): boolean {
  return (
    job.writable.every((folder) => now.writable.includes(folder)) &&
    job.variables.every((name) => now.variables.includes(name)) &&
    now.denyRead.every((pattern) => job.denyRead.includes(pattern)) &&
    networks.indexOf(job.network) <= networks.indexOf(now.network)
  );
}
