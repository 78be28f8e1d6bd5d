import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { backgroundNames, commandFromWords, folderNames, onlyIf, timeoutAs } from '../aliases.ts';
import { argumentText, defineTool } from '../define.ts';
import { missing } from '../near-paths.ts';
import type { ManagedProcess } from '../processes/managed-process.ts';
import { inTerminal, Screen } from '../processes/terminal.ts';
import { isInside, realTarget } from '../real-path.ts';
import type { ToolContext, ToolResult, Workspace } from '../tool.ts';
import { findJob } from './jobs.ts';
import { hasFailed, report, reportJob } from './report.ts';
import { showing, untilPrompt } from './waiting.ts';

export const bash = defineTool({
  name: 'bash',
  description: `Run a shell command, and get its output (stdout and stderr together) and exit code.
Each call is a new shell: cd and variables do not carry over, so chain with &&. There is no stdin, pager or editor, so pass the flags that avoid prompts. Long output is kept in a file, so don't pipe it to tail.
Whatever a command leaves running is ended when it exits. For a server, a watcher or a very long task, set background instead of using & or nohup.`,
  input: z.object({
    command: argumentText,
    workdir: z.string().optional().describe('The folder to run in. Default: the project folder.'),
    timeoutMs: z
      .int()
      .min(1)
      .optional()
      .describe(
        `Milliseconds until it is ended, at most ${limits.commandMaxTimeoutMs}. Default: ${limits.commandTimeoutMs}, or never in the background.`,
      ),
    background: z.boolean().optional().describe('Return at once, with a jobId for job_output and job_kill.'),
    terminal: z
      .boolean()
      .optional()
      .describe('A job to type into with job_input: a REPL, debugger or prompt.'),
    unsandboxed: z
      .boolean()
      .optional()
      .describe(
        "Ask the user's leave to run outside the sandbox. Only for a command that the sandbox blocks.",
      ),
    secrets: z
      .array(z.string().min(1))
      .optional()
      .describe("Ask the user's leave to get these variables, which the sandbox leaves out."),
  }),
  aliases: {
    names: ['shell', 'shell_command', 'exec_command', 'run_shell_command'],
    params: {
      command: ['cmd'],
      workdir: [...folderNames, 'working_directory'],
      background: backgroundNames,
      terminal: ['tty', 'pty', 'interactive'],
      unsandboxed: ['dangerouslyDisableSandbox', 'with_escalated_permissions'],
    },
    convert: {
      command: commandFromWords,
      timeout: timeoutAs('timeoutMs'),
      sandbox_permissions: (value) =>
        value === 'require_escalated' ? { unsandboxed: true } : onlyIf('use_default')(value, {}),
    },
    unused: ['description', 'justification', 'yield_time_ms', 'max_output_tokens', 'prefix_rule', 'login'],
  },
  changesFiles: true,
  async intent({ command, workdir, unsandboxed = false, secrets, background, terminal }, place) {
    const folder = workdir ? await folderOf(workdir, place) : undefined;
    return { kind: 'shell', command, folder, unsandboxed, secrets, isJob: background || terminal };
  },
  async run({ command, timeoutMs, terminal = false, ...given }, context) {
    const background = terminal || given.background === true;
    const screen = terminal ? await Screen.open() : undefined;
    const { sessionId, runId, owner, workDir, signal, sandbox, shell, env, judged } = context;
    const folder = judged?.kind === 'shell' ? judged.folder : undefined;
    const confined = await sandbox.prepare({ shell, command, env, background, signal });
    const prepared = { ...confined, argv: inFolder(folder, confined.argv) };
    const asked = timeoutMs && Math.min(timeoutMs, limits.commandMaxTimeoutMs);
    const process = await context.processes.start({
      sessionId,
      runId,
      owner,
      command,
      background,
      prepared: terminal ? inTerminal(prepared) : prepared,
      screen,
      folder,
      sandbox,
      workDir,
      timeoutMs: asked ?? (background ? undefined : limits.commandTimeoutMs),
      signal,
    });
    const result = await (background ? beginJob : runToEnd)(process, context);
    return { ...result, sandbox: sandbox.observation };
  },
});

/** Nothing for the top of the Project. What lies outside it may look otherwise in the sandbox, so only `cd` can tell. */
async function folderOf(workdir: string, place: Workspace): Promise<string | undefined> {
  const { workDir } = place;
  const folder = await realTarget(workdir, workDir);
  if (folder === workDir) return undefined;
  const stats = statNow(folder);
  if (!isInside(folder, workDir) || stats?.isDirectory()) return folder;
  throw stats ? new Error(`workdir ${folder} is not a folder.`) : await missing(folder, place, 'folder');
}

/** The folder is entered inside the sandbox, so it gives no right that `cd` would not. */
function inFolder(folder: string | undefined, argv: string[]): string[] {
  const refusal = `printf 'Not run: workdir %s does not exist, or is closed to commands.\\n' "$0"; exit 1`;
  return folder
    ? ['/bin/sh', '-c', `cd "$0" 2>/dev/null || { ${refusal}; }; exec "$@"`, folder, ...argv]
    : argv;
}

/** A job with a terminal gives its first prompt, which saves the model a call. */
async function beginJob(process: ManagedProcess, context: ToolContext): Promise<ToolResult> {
  const job = findJob(process.record.id, context.processes.jobsOf(context.sessionId));
  if (process.screen) await untilPrompt(process, limits.promptWaitMs, context);
  if (process.outcome) {
    job.isEndTold = true;
    return runToEnd(process, context);
  }
  const use = process.screen
    ? `Type with job_input; end it with job_kill.\n${reportJob(job).text}`
    : 'Read it with job_output; end it with job_kill. Its end starts no new turn, so if you need its result, wait with waitMs before you end yours.';
  return { text: `Started, with jobId "${process.record.id}". ${use}`, job: process.finished };
}

async function runToEnd(process: ManagedProcess, context: ToolContext): Promise<ToolResult> {
  const stop = (): void => void process.end();

  context.signal.addEventListener('abort', stop);
  if (context.signal.aborted) stop();
  const outcome = await showing(process, context, process.finished);
  context.signal.removeEventListener('abort', stop);
  await context.sandbox.settle(hasFailed(outcome));
  return { ...report(process, context.sandbox), exit: outcome, unconfirmed: !outcome.gone };
}
