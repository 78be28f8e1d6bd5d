import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isUnwritable, messageOf } from '../contract/errors.ts';
import type { Result } from '../contract/methods/table.ts';
import { type CommonOptions, projectHere, registerHere, withReader } from './connect.ts';
import { exitCodes } from './exit.ts';
import { withHints } from './hosting/hint.ts';
import { checkWithoutHost } from './hosting/offline-checks.ts';
import { olderHostWarning } from './hosting/older-host.ts';
import { colorsFor, safe, write, writeJson } from './output.ts';

type Check = Result<'host.diagnose'>[number];

/** A directory with one of these is made a Project, so that the Host can check them. */
const ownFiles =
  '.troupe .agents .claude .codex .opencode .mcp.json AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md opencode.json opencode.jsonc'.split(
    ' ',
  );

export async function doctor(options: CommonOptions): Promise<void> {
  let noHost: Check | undefined;
  const checks = await withReader(
    options,
    async (client): Promise<Check[]> => {
      const { version, pid } = await client.host.status();
      const detail = `Troupe ${version} is running, as process ${pid}.`;
      const hasOwn =
        options.ssh === undefined && ownFiles.some((name) => existsSync(name)) && process.cwd() !== homedir();
      const project = await (hasOwn ? registerHere : projectHere)(client, options).catch((error) => {
        // The rows below say why.
        if (!isUnwritable(error)) throw error;
        return projectHere(client, options);
      });
      return [
        noHost ?? { name: 'host', state: olderHostWarning(client, options) ? 'warning' : 'ok', detail },
        ...(await client.host.diagnose({ projectId: project?.projectId })),
      ];
    },
    ({ message }) => {
      noHost = { name: 'host', state: 'error', detail: `None can start. ${message}` };
    },
  ).catch((error: unknown): Check[] => [
    { name: 'host', state: 'error', detail: messageOf(error) },
    ...(options.ssh === undefined ? checkWithoutHost(options) : []),
  ]);

  const { green, yellow, red } = colorsFor(process.stdout);
  const marks = { ok: green('ok     '), warning: yellow('warning'), error: red('error  ') };
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.flatMap(({ name, state, detail }) =>
    withHints(detail)
      .split('\n')
      .map((line) => `${marks[state]}  ${safe(`${name.padEnd(width)}  ${line}`)}\n`),
  );
  await (options.json ? writeJson(checks) : write(lines.join('')));
  if (checks.some(({ state }) => state === 'error')) process.exitCode = exitCodes.failed;
}
