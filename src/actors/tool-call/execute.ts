import { limits } from '../../contract/limits.ts';
import { tail } from '../../contract/text.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import { explained } from '../../system/own-fault.ts';
import { unsearched } from '../../tools/policy/by-rules.ts';
import type { KnownSecrets } from '../../tools/secrets/known.ts';
import { requireNoneInCall } from '../../tools/secrets/placeholders.ts';
import { type FileMemory, pathsOf, type ToolResult } from '../../tools/tool.ts';
import { toolRulesOf } from '../agents/definition.ts';
import { noteEndedJobsIfIdle } from '../ended-jobs.ts';
import { afterTool, toolUses } from '../hooks.ts';
import type { RunParts } from '../run/run-parts.ts';
import { commandEnvironment, hookVariablesOf, tempDirOf } from '../sandbox/surroundings.ts';
import type { SessionParts } from '../session-parts.ts';
import { Throttle } from '../throttle.ts';
import { type Cleared, permits } from './check.ts';
import { shorten } from './long-result.ts';
import { secretsOf } from './secrets.ts';
import { webSearchOf } from './web-search.ts';

/** Runs a cleared call. It never throws, and its result is bounded and holds no secret. */
export async function execute(
  run: RunParts,
  callId: string,
  cleared: Cleared,
  files: FileMemory,
  signal: AbortSignal,
  steered: AbortSignal,
): Promise<ToolResult> {
  const { session, runId, authority } = run;
  const { services, feed, project } = session;
  const { tool, input, intent, sandbox, approval, shownDiff } = cleared;
  let secrets: KnownSecrets | undefined;
  let output = '';
  const progress = new Throttle(limits.progressMergeMs, () => {
    const text = tail(secrets?.strike(output) ?? output, limits.itemDetailLength).toWellFormed();
    feed.announce({ type: 'tool_progress', id: callId, text });
  });
  let result: ToolResult;
  let commandEnded: (() => Promise<void>) | undefined;
  try {
    secrets = secretsOf(services.environment, project.workDir, authority.env, hookVariablesOf(session));
    for (const path of pathsOf(intent)) secrets.learn(path);
    if (intent.kind === 'shell')
      requireNoneInCall(intent.command, secrets.learnFrom(intent.command, intent.folder).all);
    if (intent.kind === 'mcp' && !intent.readOnly) requireNoneInCall(JSON.stringify(input), secrets.all);
    // An edit that no person saw is no more theirs than a sandboxed command's.
    const isUnseen =
      intent.kind === 'edit' &&
      !approval?.response &&
      session.settings.current().permissionMode !== 'full-access';
    if (sandbox.observation.state === 'applied' || isUnseen)
      commandEnded = await services.environment.watchCommand(project);
    if (intent.kind === 'shell' && intent.isJob) services.outputs.prepareForJob(session.root.id);
    result = await tool.run(input, {
      sessionId: session.id,
      rootSessionId: session.root.id,
      runId,
      callId,
      owner: authority.owner,
      workDir: project.workDir,
      homeDir: services.homeDir,
      hostEnv: services.environment.hostEnv,
      denyRead: services.environment.config().denyRead,
      unsearched: unsearched(toolRulesOf(session)),
      tempDir: () => tempDirOf(session),
      webSearch: () => webSearchOf(run),
      signal,
      steered,
      env: commandEnvironment(run),
      shell: session.settings.shell,
      sandbox,
      processes: services.processes,
      files,
      response: approval?.response,
      judged: intent,
      shownDiff,
      secrets: secrets.all,
      permits: (next) => permits(run, cleared, next),
      allow: (grants) => void run.grants.push(...grants),
      progress(text) {
        output = text;
        progress.request();
      },
    });
    run.toolset.folderInstructions.noteCall(tool.descriptor.name, intent);
    if (intent.kind === 'plan') session.settings.leavePlanMode();
  } catch (error) {
    result = { text: signal.aborted ? 'Stopped before it finished.' : explained(error), isError: true };
  }
  progress.cancel();
  if (result.job) void result.job.then(commandEnded);
  else await commandEnded?.();
  // What was stopped, as by an Exit or a deletion, is no news to a person.
  void result.job?.then(({ cause }) => cause !== 'stopped' && noteEndedJobsIfIdle(session));
  // The call itself may have made such a file, and shown it.
  secrets?.refresh();
  if (cleared.note) result = { ...result, text: `${result.text}\n${cleared.note}` };
  const clean = (text: string): string => (secrets?.strike(text) ?? text).toWellFormed();
  const whole = clean(result.text);
  const done = { ...result, ...(await shorten(session, whole)), diff: result.diff && clean(result.diff) };
  const outcome = { text: done.text, isError: done.isError ?? false };
  const added = await afterTool(run, toolUses(callId, tool, input), outcome, signal);
  if (added.length === 0) return done;
  return { ...done, ...(await shorten(session, [whole, ...added.map(clean)].join('\n\n'))) };
}

/** `changes` gains each change that is made through it. */
export function fileMemory(
  { id, journal, services, project }: SessionParts,
  author: Author,
  changes: FileChangeRow[],
): FileMemory {
  return {
    async seen(path) {
      // A read beside this call may have just noted a page.
      await journal.stored();
      return services.store.read.getFor(id, 'seen_files', path);
    },
    // The call's result follows once the file is closed.
    noteSeen: (path, seen) => journal.put('seen_files', { path, ...seen })?.linger(),
    async change(writes, write) {
      const unlessLost = (): Promise<void> => {
        journal.requireOpen();
        return write();
      };
      changes.push(...(await services.checkpoints.recordWrite(project, author, writes, unlessLost)));
    },
  };
}
