import { type CommonOptions, withClient } from './connect.ts';
import { note, safeLine } from './output.ts';

export function trust(options: CommonOptions & { revoke?: boolean }): Promise<void> {
  return withClient(options, async ({ projects }) => {
    const { projectId, workDir } = await projects.register(process.cwd());
    await projects.setTrust(projectId, !options.revoke);
    const verdict = options.revoke
      ? 'are ignored, unless trustedProjectRoots covers it'
      : 'count from now on';
    note(`The config, MCP servers and extensions of ${safeLine(workDir)} ${verdict}.`);
  });
}
