// A commit is a person's own command in the Session. So the gate, the sandbox, checkpoints and Stop hold for
// its hooks, and the model learns of it.
import { mendWorktree } from '../../actors/worktree.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result, ValidParams } from '../../contract/methods/table.ts';
import type { Receipt } from '../../contract/receipt.ts';
import { headAndTail } from '../../contract/text.ts';
import { callOfRun } from '../../store/queries.ts';
import { changedLine, commitCommand, committedLine, hookLine } from '../projects/commit-command.ts';
import type { HandlerContext } from './handler.ts';
import { once } from './once.ts';

type Committed = Result<'sessions.commit'>;

export async function commit(
  { sessionId, requestId, binding, ...wanted }: ValidParams<'sessions.commit'>,
  { host, client, signal }: HandlerContext,
): Promise<Committed> {
  const { services, sessions } = host;
  const { runId } = await sessions.use(sessionId, async (session) => {
    await mendWorktree(session);
    // A repeat finds its files committed, which must not count as a refusal.
    const [command] = await Promise.allSettled([commitCommand(session.project.workDir, wanted, services)]);
    return once(session, 'commit', requestId, wanted, () => {
      if (command.status === 'rejected') throw command.reason;
      const input = { command: command.value, timeoutMs: limits.commandMaxTimeoutMs };
      const authority = client.authorize(binding, 'commit');
      return { runId: session.startTask({ kind: 'tool', name: 'bash', input }, authority, 'commit') };
    });
  });
  const { receipt } = await sessions.awaitRun(runId, signal);
  return outcomeOf(receipt, (await callOfRun(services.store.read, sessionId, runId))?.text ?? '');
}

function outcomeOf(receipt: Receipt | undefined, text: string): Committed {
  // What follows the exit code is advice for a model, as where the sandbox denied something.
  const [, printed = text, advice] = /^(.*)\n\[Exit code \d+\.\](.*)$/s.exec(text) ?? [];
  const [, id, subject = ''] = [...printed.matchAll(committedLine)].at(-1) ?? [];
  const output = headAndTail(printed.replace(committedLine, '').trim(), limits.itemLength);
  const [ran] = receipt?.commands ?? [];
  if (ran?.exitCode === 0 && id) return { id, subject, output };

  const refusal = (reason: string, message: string): TroupeError =>
    new TroupeError('conflict', message, { reason });
  if (receipt && !ran) {
    const why = receipt.denied?.[0]?.reason ?? 'It was stopped, or could not start.';
    throw refusal('not_run', `Nothing was committed, since git was not run. ${why}`);
  }
  if (!ran?.exitCode)
    throw refusal(
      'unfinished',
      `Git was not seen to finish, so look at \`git log\` for the commit.\n${output}`,
    );
  if (output === changedLine)
    throw refusal('changed', `Nothing was committed. ${changedLine} Look at it again.`);
  // What follows it is git's complaint about its editor.
  const [hookOutput = '', ...afterHook] = printed.split(`${hookLine}\n`);
  if (afterHook.length > 0) {
    const said = headAndTail(hookOutput.trim(), limits.itemLength);
    const message = `Nothing was committed. ${hookLine} Look at the changes again, and commit those that you want.\n${said}`;
    throw refusal('hook', message.trim());
  }
  const note =
    advice || /failed to sign|failed to write commit object/.test(output)
      ? "\nIn the Session's sandbox git has no signing keys, and a hook has only a command's rights. If that is the cause, commit from your own terminal."
      : '';
  throw refusal('git', `Nothing was committed. Git said:\n${output}${note}`);
}
