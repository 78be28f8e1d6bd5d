import { filesOfDiff } from '../client/prompts.ts';
import { type CommonOptions, registerHere, withClient } from './connect.ts';
import { colorsFor, note, paintDiff, safeLine } from './output.ts';

export function trust(options: CommonOptions & { revoke?: boolean }): Promise<void> {
  return withClient(options, async (client) => {
    const { projectId, workDir } = await registerHere(client, options);
    const { agreed } = await client.projects.setTrust(projectId, !options.revoke);
    const colors = colorsFor(process.stderr);
    if (agreed) note(agreed.diff ? 'You have agreed to this:' : 'There was nothing new to agree to.');
    for (const { path, diff } of filesOfDiff(agreed?.diff ?? ''))
      note([colors.bold(safeLine(path)), ...paintDiff(diff, colors), ''].join('\n'));
    const verdict = options.revoke
      ? 'are ignored'
      : 'count as they are now. After a change you are asked again';
    note(`The config, MCP servers and extensions of ${safeLine(workDir)} ${verdict}.`);
  });
}
