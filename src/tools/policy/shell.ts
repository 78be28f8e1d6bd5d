import { isInside, realTarget } from '../real-path.ts';
import type { Confinement } from '../sandbox/layout.ts';
import { probeSandbox } from '../sandbox/probe.ts';
import { noSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import { deniedMessage, whyHidden } from '../secrets/hidden-paths.ts';
import { holdsHome } from '../secrets/homes.ts';
import { secretVariables } from '../secrets/variables.ts';
import type { Intent } from '../tool.ts';
import { allowsCommand } from './by-rules.ts';
import { type CommandLine, readCommandLine } from './command-line.ts';
import { isKeptOutput, refuseProfiles, zoneOf } from './files.ts';
import { pathsRead } from './read-only.ts';
import { allows, type Catch, catchBy } from './rules.ts';
import { suggestCommands } from './suggestions.ts';
import {
  allow,
  alsoAsking,
  ask,
  granted,
  type JudgedCall,
  type Policy,
  refuse,
  type Verdict,
} from './verdict.ts';

export async function judgeShell(
  call: JudgedCall,
  { command, folder, unsandboxed, secrets = [] }: Extract<Intent, { kind: 'shell' }>,
  policy: Policy,
): Promise<Verdict> {
  const { mode, rules, adminRules } = policy;
  // With no rule to catch it, a command that the mode allows is never parsed.
  const parsed = hasCatchers(policy) ? await readCommandLine(command) : undefined;
  const objection = parsed && objectionTo(parsed, policy);
  if (objection?.refuses) return refuse(objection.reason);
  if (mode === 'full-access') return allow();

  const passed = [...policy.sandbox.variables, ...granted(policy, 'variable')];
  const confined = await sandboxFor(policy, [...passed, ...secrets]);
  const { observation } = confined;
  if (observation.state === 'fallback' && policy.sandbox.mode === 'required') {
    return refuse(`The config requires a sandbox for commands, and there is none. ${observation.reason}`);
  }
  const hasSandbox = observation.state === 'applied';
  const leaves = hasSandbox && unsandboxed;
  const sandbox = leaves ? noSandbox : confined;
  const isAway = folder !== undefined && !isInside(folder, policy.workDir);
  const where =
    (leaves ? 'It asks to run outside the sandbox.' : whereItRuns(sandbox)) +
    (isAway ? ` It starts in ${folder}, outside the Project.` : '');
  const read = async (): Promise<CommandLine> => parsed ?? readCommandLine(command);

  const judgeLine = async (): Promise<Verdict> => {
    if (mode === 'plan') {
      if (leaves) return refuse('In plan mode no command may leave the read-only sandbox.');
      const verdict = hasSandbox
        ? allow(sandbox)
        : await judgeReading(call, await read(), folder, sandbox, policy);
      if (verdict.decision !== 'allow') return verdict;
    }
    if (objection) {
      return ask(call, policy, { reason: `${objection.reason} ${where}`, sandbox, needsPerson: true });
    }
    // There a command could rewrite the user's shell profile, or whatever else runs at a login.
    const isInHome = holdsHome(policy);
    const isFree = hasSandbox ? mode !== 'ask' : mode === 'plan';
    if (!leaves && ((isFree && !isInHome) || granted(policy, 'tool').includes(call.name)))
      return allow(sandbox);

    const kind = leaves ? 'unsandboxed' : 'command';
    const list = leaves ? 'unsandboxed' : 'allow';
    const allowed = [...adminRules[list], ...rules[list], ...granted(policy, kind)];
    const line = await read();
    // A folder's own files can decide what a command runs, so a rule that trusts it at the top must allow the `cd` too.
    const entering = folder && (isAway || leaves || !hasSandbox) ? [['cd', folder]] : [];
    const others = [...entering, ...line.commands].filter(
      (words) => !allows(allowed, words) && (leaves || !allowsCommand(policy, words)),
    );
    if (line.plain && others.length === 0 && line.commands.length > 0) return allow(sandbox);
    const cause = isInHome
      ? 'The Project holds your whole home folder.'
      : 'No rule or grant allows this command.';
    return ask(call, policy, {
      reason: leaves ? where : `${cause} ${where}`,
      sandbox,
      suggestions: line.plain ? suggestCommands(others, kind) : [],
      needsPerson: isInHome,
    });
  };
  const verdict = await judgeLine();
  return secrets.length === 0 || verdict.decision === 'refuse'
    ? verdict
    : judgeSecrets(verdict, call, secrets, passed, policy);
}

/** The verdict on a command that also wants these variables. */
function judgeSecrets(
  verdict: Exclude<Verdict, { decision: 'refuse' }>,
  call: JudgedCall,
  wanted: string[],
  passed: string[],
  policy: Policy,
): Verdict {
  const env = policy.sandbox.env();
  const withheld = secretVariables(env);
  const unknown = wanted.filter((name) => !Object.hasOwn(env, name));
  if (unknown.length > 0) {
    return refuse(
      `Commands have no variable named ${unknown.join(' or ')}. The secret ones are: ${withheld.join(', ') || 'none'}.`,
    );
  }
  if (verdict.sandbox.observation.state !== 'applied') return verdict;
  const needed = [...new Set(wanted)].filter((name) => withheld.includes(name) && !passed.includes(name));
  if (needed.length === 0) return verdict;
  return alsoAsking(verdict, call, policy, {
    reason: needed.map((name) => `It asks for the secret variable ${name}.`).join('\n'),
    suggestions: needed.map((value) => ({ kind: 'variable', value, label: `Give ${value} to commands` })),
  });
}

export function hasCatchers({ rules, adminRules }: Policy): boolean {
  return [adminRules.forbid, adminRules.prompt, rules.forbid, rules.prompt].flat().length > 0;
}

/** What the `forbid` and `prompt` rules have against a line: it is refused, or a person must be asked. */
export function objectionTo(
  line: CommandLine,
  policy: Policy,
): { refuses: boolean; reason: string } | undefined {
  const { rules, adminRules } = policy;
  const neverAsks = policy.mode === 'full-access';

  const adminForbid = catchBy(adminRules.forbid, line);
  const forbid = catchBy(rules.forbid, line);
  const certain = [adminForbid, forbid].find((caught) => caught?.certain);
  if (certain) {
    const reason = `The rule "${certain.rule}" forbids this command in every mode. Don't try it another way; tell the user if it is needed.`;
    return { refuses: true, reason };
  }
  const possible = adminForbid ?? (neverAsks ? forbid : undefined);
  if (possible) {
    const reason = `${describe('forbid', possible)} Write it as plain commands, with names and arguments spelled out.`;
    return { refuses: true, reason };
  }
  if (forbid) return { refuses: false, reason: describe('forbid', forbid) };

  const adminPrompt = catchBy(adminRules.prompt, line);
  if (adminPrompt) {
    const conflict = neverAsks ? ' It needs approval, and full-access never asks: use another mode.' : '';
    return { refuses: neverAsks, reason: describe('prompt', adminPrompt) + conflict };
  }
  const commands = line.commands.filter((words) => !allows(adminRules.allow, words));
  const prompt = catchBy(rules.prompt, { ...line, commands });
  return prompt && { refuses: false, reason: describe('prompt', prompt) };
}

function describe(kind: 'forbid' | 'prompt', { rule, certain }: Catch): string {
  return certain
    ? `It matches the ${kind} rule "${rule}".`
    : `Reading this line can't tell whether it matches the ${kind} rule "${rule}".`;
}

export async function sandboxFor(policy: Policy, variables: string[]): Promise<Sandbox> {
  const { mode, sandbox, workDir, homeDir, outputDirs, hostEnv, denyRead } = policy;
  if (sandbox.mode === 'off') return noSandbox;
  const { session, judgeConnection } = sandbox;
  return chooseSandbox({
    ...{ workDir, homeDir, outputDirs, hostEnv, denyRead, variables, session, judgeConnection },
    writable: mode === 'plan' ? [] : [workDir, ...sandbox.writable],
    network: mode === 'plan' ? 'none' : sandbox.network ? 'open' : 'proxy',
  });
}

function whereItRuns({ observation }: Sandbox): string {
  switch (observation.state) {
    case 'applied':
      return 'It will run in the sandbox.';
    case 'not_selected':
      return 'It will run with no sandbox, which is turned off.';
    case 'fallback':
      return `It will run with no sandbox: ${observation.reason}`;
  }
}

/** Plan mode with no sandbox to hold a command to reading. */
async function judgeReading(
  call: JudgedCall,
  line: CommandLine,
  folder: string | undefined,
  sandbox: Sandbox,
  policy: Policy,
): Promise<Verdict> {
  const words = pathsRead(line);
  if (!words) {
    return refuse(
      'In plan mode with no sandbox, only commands known to be read-only run (such as ls, cat, grep, find and git status, diff or log), with no variables, wildcards or redirection to a file. Use read, glob and grep, or present your plan with exit_plan_mode.',
    );
  }
  // A recursive read of the Project would reach a home inside it, or what denyRead covers.
  let staysInside = !isInside(policy.homeDir, policy.workDir) && policy.denyRead.length === 0;
  // Git would take any folder for a repository that looks like one, and run what its config names.
  if (folder && line.commands.some(([program]) => program === 'git')) staysInside = false;
  for (const word of folder ? [folder, ...words] : words) {
    const path = await realTarget(word, folder ?? policy.workDir).catch(() => undefined);
    if (path && isKeptOutput(path, policy)) continue;
    const zone = path === undefined ? 'outside' : await zoneOf(path, policy);
    if (zone === 'profiles') return refuseProfiles(word);
    const hidden = path && (await whyHidden(path, policy));
    if (hidden === 'denyRead') return refuse(deniedMessage(word));
    if (hidden || zone !== 'project' || word.startsWith('~')) staysInside = false;
  }
  if (staysInside) return allow(sandbox);
  return ask(call, policy, {
    reason: `It may read outside the Project, or what is kept from the model. ${whereItRuns(sandbox)}`,
    sandbox,
  });
}

/** This machine's sandbox or, where it has none, one that confines nothing and says why. */
export async function chooseSandbox(confinement: Confinement): Promise<Sandbox> {
  const probe = await probeSandbox(confinement.hostEnv);
  if ('reason' in probe) return { ...noSandbox, observation: { state: 'fallback', reason: probe.reason } };
  const { Confined } = await import('../sandbox/confined.ts');
  return new Confined(probe, confinement);
}
