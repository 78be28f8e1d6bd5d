import type { ProductClient } from '../../client/node.ts';
import { hasCode } from '../../contract/errors.ts';
import { describeMerge, unmergedWork } from '../../contract/worktree.ts';
import { type CommonOptions, withClient } from '../connect.ts';
import { safeLine, write, writeJson } from '../output.ts';
import { wholeId } from '../session-id.ts';
import { keyboard } from '../terminal.ts';

export function merge(options: CommonOptions, id: string): Promise<void> {
  return withClient(options, async (client) => {
    const report = await client.sessions.mergeWorktree(await wholeId(client, id));
    await (options.json ? writeJson(report) : write(`${describeMerge(report).map(safeLine).join('\n')}\n`));
  });
}

/** Says whether it was deleted. Unmerged work is asked about at a terminal, and refused anywhere else. */
export async function deleteOrAsk(
  { sessions }: ProductClient,
  id: string,
  discardWorktree?: boolean,
): Promise<boolean> {
  try {
    await sessions.delete(id, { discardWorktree });
  } catch (error) {
    if (!hasCode(error, 'conflict') || Object(error).details.reason !== 'unmerged' || !keyboard())
      throw error;
    const work = unmergedWork(await sessions.readWorktree(id)).map((line) => `- ${safeLine(line)}`);
    const { choose } = await import('../prompts.ts');
    const discards = await choose([`The worktree of ${safeLine(id)} holds:`, ...work].join('\n'), [
      { value: false, label: 'Keep the Session' },
      { value: true, label: 'Delete it, and that work' },
    ]);
    if (!discards) return false;
    await sessions.delete(id, { discardWorktree: true });
  }
  return true;
}
