import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ToolEntry } from '../../contract/entry.ts';
import {
  type Interaction,
  nobodyThere,
  type PermissionOptions,
  type Prompt,
} from '../../contract/interaction.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { projectDirOf, type SessionProject } from '../../contract/worktree.ts';
import type { Approval, ToolCallMachineEvent } from '../../machines/tool-call.ts';
import { grantsOf } from '../../store/queries.ts';
import type { HookVerdict } from '../../store/rows.ts';
import { readParams } from '../../tools/params/read-params.ts';
import { unsearched } from '../../tools/policy/by-rules.ts';
import { judge } from '../../tools/policy/gate.ts';
import { joinToolRules, rulesOfRights } from '../../tools/policy/tool-rules.ts';
import { alsoAsking, type Policy } from '../../tools/policy/verdict.ts';
import { isGone, requireFolder } from '../../tools/project-folder.ts';
import { isInside } from '../../tools/real-path.ts';
import type { Sandbox } from '../../tools/sandbox/sandbox.ts';
import { type Intent, pathsOf, type Tool } from '../../tools/tool.ts';
import { toolRulesOf } from '../agents/definition.ts';
import { beforeTool, toolUses } from '../hooks.ts';
import type { RunParts } from '../run/run-parts.ts';
import { commandEnvironment, sharedSandbox, tempDirOf } from '../sandbox/surroundings.ts';
import { hookScripts } from '../shell-hooks/fire.ts';
import { grantInWorktree } from '../worktree.ts';
import { lossOf, warnOfNoCheckpoint } from './checkpoint.ts';
import { classify } from './classifier.ts';
import { secretsOf } from './secrets.ts';
import { webSearchOf } from './web-search.ts';

/** A call that the gate has let through. */
export interface Cleared {
  tool: Tool;
  input: unknown;
  /** What its result must say of params that had no effect. */
  note?: string;
  intent: Intent;
  sandbox: Sandbox;
  /** Set where the gate had to ask. */
  approval?: Approval;
  /** The fingerprint of the diff that was approved, where one was. */
  shownDiff?: string;
  /** The Project's files as they are now are in a checkpoint. */
  hasCheckpoint: boolean;
}

/** With `isFaulty` the call could not have worked, so nothing was denied. */
interface Refusal {
  reason: string;
  isFaulty?: boolean;
}

/** The one way to a tool: its input is validated, and its intent judged. */
export async function check(
  run: RunParts,
  entry: ToolEntry,
  tool: Tool | undefined,
  approval: Approval | undefined,
  signal: AbortSignal,
  hooked?: HookVerdict,
): Promise<Cleared | { prompt: Prompt; shownDiff?: string } | Refusal> {
  const { tool: use, origin } = entry;
  const { name } = use;
  if (!tool) {
    const names = run.toolset.tools.map(({ descriptor }) => descriptor.name);
    const reason = `There is no tool named ${JSON.stringify(name)}. The tools are: ${names.join(', ')}.`;
    return { reason, isFaulty: true };
  }
  if (use.inputError)
    return { reason: `The arguments for ${name} could not be read: ${use.inputError}`, isFaulty: true };
  const params = readParams(tool, use.input);
  if ('reason' in params) return { ...params, isFaulty: true };

  const { input, note } = params;
  // Before the gate, so that nobody is asked about a call that is blocked. One that was approved has passed.
  const blocked = approval ? undefined : await beforeTool(run, toolUses(entry.id, tool, input), signal);
  if (blocked) return { reason: blocked };
  // First, since the mode or the rules may change while a large Project is read.
  const { services, project } = run.session;
  const prepared = tool.changesFiles && (await unlessAborted(services.checkpoints.prepare(project), signal));
  const policy = { ...(await policyOf(run, entry)), askedByHook: hooked?.ask };
  // As a grant, a hook's `allow` lifts no refusal or rule, and takes no command out of the sandbox.
  // Nor does a Run's check, which the user named in order to have it run.
  if (hooked?.allows || (use.check && policy.mode !== 'ask'))
    policy.grants = [...policy.grants, { kind: 'tool', value: name }];
  const call = { name, input: use.input, intent: await tool.intent(input, policy) };
  const { intent } = call;
  requireProjectFolder(project, intent);
  // In plan mode a command can't write.
  const readiness = (policy.mode !== 'plan' || intent.kind !== 'shell') && prepared;
  let verdict = await judge(call, policy);
  if (verdict.decision === 'refuse') return { reason: verdict.reason, isFaulty: verdict.isFaulty };
  const cleared = {
    tool,
    input,
    note,
    intent,
    sandbox: verdict.sandbox,
    hasCheckpoint: !!readiness && 'unkept' in readiness,
  };
  if (readiness && policy.mode !== 'full-access') {
    const loss = await lossOf(readiness, intent, policy);
    if (loss) verdict = alsoAsking(verdict, call, policy, loss);
  } else if (readiness && 'problem' in readiness) warnOfNoCheckpoint(run, readiness.problem);
  if (verdict.decision === 'allow') return cleared;

  const { prompt, shownDiff } = verdict;
  // An approval holds for what the person was shown. If that has changed, they are asked again.
  if (covers(approval, prompt)) return { ...cleared, approval };
  if (prompt.kind === 'question') return { prompt };
  // A person's own call involves no model.
  const answer = verdict.classify && origin ? await classify(run, prompt.options, signal) : undefined;
  if (!answer) return { prompt: { ...prompt, options: withoutSecrets(run, prompt.options) }, shownDiff };
  if (!answer.allow) return { reason: `The automatic permission check refused this call: ${answer.reason}` };
  // The mode, the rules or the path's target may have changed while it thought.
  const again = await check(run, entry, tool, { shown: shownIn(prompt) }, signal, hooked);
  return 'tool' in again ? { ...again, shownDiff } : again;
}

/** Whether a further step of a cleared call, such as a redirect, needs nobody's answer. */
export async function permits(
  run: RunParts,
  { tool, input, approval }: Cleared,
  intent: Intent,
): Promise<boolean> {
  const verdict = await judge({ name: tool.descriptor.name, input, intent }, await policyOf(run));
  return verdict.decision === 'allow' || (verdict.decision === 'ask' && covers(approval, verdict.prompt));
}

/** With `entry`, it is for that call, whose command may come to ask for connections. */
export async function policyOf(run: RunParts, entry?: ToolEntry): Promise<Policy> {
  const { root, project, services, settings } = run.session;
  const { homeDir, environment } = services;
  const { hostEnv, adminRules } = environment;
  const grants = await grantsOf(services.store.read, project.projectId, root.id);
  const config = environment.config();
  const toolRules = toolRulesOf(run.session);
  return {
    workDir: project.workDir,
    homeDir,
    hostEnv,
    mode: settings.current().permissionMode,
    rules: config.execPolicy,
    adminRules,
    toolRules: joinToolRules(toolRules, rulesOfRights(run.authority.terms ?? {})),
    grants: [...grants.map((grant) => grantInWorktree(grant, project)), ...run.grants],
    hookScripts: () => hookScripts(run),
    denyRead: config.denyRead,
    unsearched: unsearched(toolRules),
    tempDir: () => tempDirOf(run.session),
    jobs: () => services.processes.jobsOf(run.session.id),
    outputDirs: [root.id, ...(root.journal.row.forebears ?? [])].map((id) => services.outputs.folderOf(id)),
    webSearch: () => webSearchOf(run),
    sandbox: {
      mode: config.sandbox,
      writable: config.sandboxWritable,
      network: config.sandboxNetwork,
      sites: config.sandboxSites,
      ports: config.sandboxPorts,
      variables: config.sandboxEnv,
      env: () => commandEnvironment(run),
      session: sharedSandbox(run.session),
      async judgeConnection(...args) {
        const { decideConnection } = await import('./connections.ts');
        return decideConnection(run, entry as ToolEntry, await policyOf(run), ...args);
      },
    },
  };
}

/** What the end of an Interaction means for the call that waits for it. */
export function answerToEvent(interaction: Interaction): ToolCallMachineEvent {
  const { kind, state, response } = interaction;
  const decision = response?.kind === 'permission' ? response.decision : undefined;
  // A question that was declined is still a result for the model.
  if (kind === 'question' || (decision && decision.type !== 'reject')) {
    return { type: 'call.approved', approval: { response, shown: shownIn(interaction) } };
  }
  if (state === 'expired') return { type: 'call.refused', reason: 'Not run: nobody approved it in time.' };
  if (decision?.reason?.startsWith(nobodyThere))
    return {
      type: 'call.refused',
      reason: `Not run: it needs permission, and was rejected. ${decision.reason}`,
    };
  const why = decision?.reason
    ? ` They say: ${decision.reason}`
    : ' Do not try to get the same done another way.';
  return { type: 'call.refused', reason: `Not run: the user rejected this call.${why}` };
}

/** A diff quotes the lines around its change, and a prompt is stored. */
function withoutSecrets({ session, authority }: RunParts, options: PermissionOptions): PermissionOptions {
  if (!options.diff) return options;
  const secrets = secretsOf(session.services.environment, session.project.workDir, authority.env);
  return { ...options, diff: secrets.strike(options.diff) };
}

/** Each reason has a line, and the answer's grant may have done away with one of them. */
function covers(approval: Approval | undefined, prompt: Prompt): boolean {
  if (!approval || prompt.kind !== 'permission') return approval?.shown === shownIn(prompt);
  const [reasons = '', ...rest]: string[] = JSON.parse(approval.shown || '[]');
  const [needed = '', ...same]: string[] = JSON.parse(shownIn(prompt));
  return (
    isDeepStrictEqual(rest, same) && needed.split('\n').every((line) => reasons.split('\n').includes(line))
  );
}

function shownIn(prompt: Prompt): string {
  return prompt.kind === 'permission' ? JSON.stringify([prompt.options.reason, prompt.options.path]) : '';
}

/** Throws where a call would work in a folder that the Project has left. */
export function requireProjectFolder(project: SessionProject, intent: Intent): void {
  const { workDir, movedFrom } = project;
  if (intent.kind === 'shell' || 'path' in intent) requireFolder(workDir);
  // The conversation is full of the old paths, and a `write` to one would make the old folder anew.
  const old = movedFrom && pathsOf(intent).find((path) => isInside(path, movedFrom));
  if (!old || !isGone(movedFrom)) return;
  const now = join(workDir, relative(movedFrom, old));
  throw new Error(`The Project has moved from ${movedFrom} to ${projectDirOf(project)}. Use ${now}.`);
}
