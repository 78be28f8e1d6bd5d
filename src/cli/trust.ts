import { type CommonOptions, registerHere, withClient } from './connect.ts';
import { note, safeLine } from './output.ts';

export function trust(options: CommonOptions & { revoke?: boolean }): Promise<void> {
  return withClient(options, async (client) => {
    const { projectId, workDir } = await registerHere(client, options);
    await client.projects.setTrust(projectId, !options.revoke);
    const verdict = options.revoke
      ? 'are ignored, unless trustedProjectRoots covers it'
      : 'count from now on';
    note(`The config, MCP servers and extensions of ${safeLine(workDir)} ${verdict}.`);
  });
}
