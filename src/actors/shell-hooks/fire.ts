// Which shell hooks a Run has, and what every event does with their answers.
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import type { PermissionMode } from '../../contract/settings.ts';
import type { RunParts } from '../run/run-parts.ts';
import type { SessionParts } from '../session-parts.ts';
import { type Answer, answerOf, nameOf } from './answer.ts';
import { type ShellEvent, type ShellHook, scriptsOf, skillMark } from './hook.ts';

export type Said = Answer & { hook: ShellHook };

/** What a loaded Session keeps of its hooks. */
interface Memory {
  /** The commands that were to run once, and have. */
  spent: Set<string>;
  inBackground: number;
  /** What hooks in the background have said, until it can go into the history. */
  late: { text: string; toModel?: string }[];
}

const memories = new WeakMap<SessionParts, Memory>();
/** Looked for once a Run, since there may be hundreds of skills. */
const ofSkills = new WeakMap<RunParts, ShellHook[]>();

const modeNames: Record<PermissionMode, string> = {
  ask: 'default',
  'accept-edits': 'acceptEdits',
  plan: 'plan',
  auto: 'auto',
  'full-access': 'bypassPermissions',
};

/** With `value`, only those whose matcher takes it. */
export function hooksFor(run: RunParts, event: ShellEvent, value?: string): ShellHook[] {
  const { services, project, root } = run.session;
  const { row } = root.journal;
  const marked = run.grants.flatMap(({ kind, value: it }) =>
    kind === 'tool' && it.startsWith(skillMark) ? it.slice(skillMark.length) : [],
  );
  const used = [...(row.skillsWithHooks ?? []), ...marked];
  const skills = used.length > 0 ? skillHooks(run).filter(({ source }) => used.includes(source)) : [];
  const added = skills.map(({ source }) => source).filter((it) => !row.skillsWithHooks?.includes(it));
  if (added.length > 0) {
    row.skillsWithHooks = [...new Set([...(row.skillsWithHooks ?? []), ...added])];
    root.journal.stage();
  }
  return [...services.shellHooks(project, 'settings'), ...skills].filter(
    (hook) =>
      hook.event === event &&
      (value === undefined || hook.matcher?.test(value) !== false) &&
      !(hook.runsOnce && memoryOf(root).spent.has(keyOf(hook))),
  );
}

/** The files of the Project that hooks run outside the sandbox, or would once their skill is used. */
export function hookScripts(run: RunParts): string[] {
  const { services, project } = run.session;
  const hooks = [...services.shellHooks(project, 'settings'), ...skillHooks(run)];
  return hooks.flatMap((hook) => scriptsOf(hook, project.workDir, services.environment.hostEnv.HOME));
}

/**
 * Runs each hook with its own fields, tells people what is for them, and gives the answers.
 * Only the hooks after a tool take turns, since two formatters would write over each other.
 */
export async function fire(
  run: RunParts,
  calls: { hook: ShellHook; fields: object }[],
  signal: AbortSignal,
  variables?: Env,
): Promise<Said[]> {
  const memory = memoryOf(run.session.root);
  const ask = async ({ hook, fields }: (typeof calls)[number]): Promise<Said[]> => {
    const input = { ...commonFields(run), hook_event_name: hook.event, ...fields };
    if (hook.runsOnce && hook.isOfSkill) memory.spent.add(keyOf(hook));
    if (!hook.isAsync && hook.event !== 'Notification')
      return signal.aborted ? [] : [{ ...(await answerOf(run, hook, input, signal, variables)), hook }];
    void inBackground(run, hook, input);
    return [];
  };
  const distinct = [...new Map(calls.map((it) => [keyOf(it.hook) + JSON.stringify(it.fields), it])).values()];
  const all: Said[] = [];
  if (calls[0]?.hook.event === 'PostToolUse') for (const call of distinct) all.push(...(await ask(call)));
  else all.push(...(await Promise.all(distinct.map(ask))).flat());
  if (signal.aborted) return [];

  for (const said of all) for (const text of forPeople(said)) tell(run, text);
  const stopper = all.find(({ stop }) => stop !== undefined);
  if (!stopper) return all;
  const message = `${nameOf(stopper.hook)} ended the turn. ${stopper.stop}`.trim();
  if (stopper.hook.event.endsWith('Stop')) tell(run, message);
  else run.send({ type: 'stop.requested', error: { kind: 'hook', message } });
  return [stopper];
}

export function tell({ session, runId }: RunParts, text: string, toModel?: string): void {
  session.transcript.append({ type: 'notice', text, toModel, runId });
}

/** As a notice at the end of the history, so that the cached prefix stays. */
export function contextNotice({ hook, context }: Said): Memory['late'] {
  if (!context) return [];
  return [
    { text: `${nameOf(hook)} added context.`, toModel: `The user's ${hook.event} hook says:\n${context}` },
  ];
}

/** Call it where the history may take a message for the model. */
export function tellLateAnswers(run: RunParts): void {
  for (const { text, toModel } of memories.get(run.session)?.late.splice(0) ?? []) tell(run, text, toModel);
}

/** It outlasts a Run that completes, but not a Stop or its owner's Exit. */
async function inBackground(run: RunParts, hook: ShellHook, input: object): Promise<void> {
  const { session, runId, toolset } = run;
  const memory = memoryOf(session);
  let answer: Answer = { failure: `${nameOf(hook)} was not run: too many are running (backgroundHooks).` };
  if (memory.inBackground < limits.backgroundHooks) {
    memory.inBackground++;
    answer = await answerOf(run, hook, input, toolset.signal);
    memory.inBackground--;
  }
  if (toolset.signal.aborted || session.journal.isClosed) return;
  const said = { ...answer, hook };
  const blocked = said.block === undefined ? [] : `${nameOf(hook)} can block nothing. It says: ${said.block}`;
  for (const text of [forPeople(said), blocked].flat()) {
    if (session.journal.row.session.runId === runId) tell(run, text);
    else memory.late.push({ text });
  }
  memory.late.push(...contextNotice(said));
}

/** A guard's own trouble is in the refusal or the question instead. */
function forPeople({ hook, failure, doubt, messages = [] }: Said): string[] {
  const isGuard = hook.event === 'PreToolUse' && !hook.isAsync;
  return [...messages, ...(isGuard ? [] : [failure, doubt].flatMap((it) => it ?? []))];
}

function commonFields({ session }: RunParts): object {
  const { root, project, settings, actorPath } = session;
  return {
    session_id: root.id,
    // The history is in no such file. An empty one keeps the scripts that open it from failing.
    transcript_path: '/dev/null',
    cwd: project.workDir,
    permission_mode: modeNames[settings.current().permissionMode],
    ...(session !== root && { agent_id: actorPath, agent_type: agentType(session) }),
  };
}

export function agentType({ agents, actorPath }: SessionParts): string {
  return agents.find(actorPath)?.agent ?? 'general-purpose';
}

function skillHooks(run: RunParts): ShellHook[] {
  const { services, project } = run.session;
  const hooks = ofSkills.get(run) ?? services.shellHooks(project, 'skills');
  ofSkills.set(run, hooks);
  return hooks;
}

function memoryOf(session: SessionParts): Memory {
  const memory = memories.get(session) ?? { spent: new Set(), inBackground: 0, late: [] };
  memories.set(session, memory);
  return memory;
}

/** One command in two files runs once. */
function keyOf({ event, command, args, fault, isAsync, isOfSkill, source }: ShellHook): string {
  return JSON.stringify([event, command, args, fault, !isAsync, isOfSkill && source]);
}
