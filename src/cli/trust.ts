import { type CommonOptions, withClient } from './connect.ts';
import { note, safeLine } from './output.ts';

export function trust(options: CommonOptions & { revoke?: boolean }): Promise<void> {
  return withClient(options, async ({ projects }) => {
    const { projectId, workDir } = await projects.register(process.cwd());
    await projects.setTrust(projectId, !options.revoke);
    const verdict = options.revoke
      ? 'is ignored, unless trustedProjectRoots covers it'
      : 'counts from now on';
    note(`${safeLine(workDir)}/.troupe/config.json ${verdict}.`);
  });
}
