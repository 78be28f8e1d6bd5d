import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TroupeError } from '../../contract/errors.ts';
import { hostKeys, type VariableKey } from '../../contract/variables.ts';
import { explained } from '../../system/own-fault.ts';
import { type ProfilePaths, profilePaths, readDescriptor } from '../../transport/profile.ts';
import type { Tokens } from '../../transport/proof/terms.ts';
import { type CommonOptions, directoryHere, withClient } from '../connect.ts';
import { note, safeLine, write } from '../output.ts';
import { wholeId } from '../session-id.ts';
import { requireHostVariables } from '../variables.ts';
import { hint } from './hint.ts';

export async function web(options: CommonOptions & { open: boolean; session?: string }): Promise<void> {
  const { profile, session } = options;
  const route = await withClient(options, async (client): Promise<Record<string, string>> => {
    // The page makes its own Sessions, so a limit holds only if the Host has it.
    const keys: VariableKey[] = [...hostKeys, 'maxIterations', 'maxCostUsd'];
    await requireHostVariables(client, options, async () => undefined, keys);
    return session
      ? { session: (await client.sessions.read(await wholeId(client, session))).id }
      : { dir: await directoryHere(client, options) };
  });
  const show = async (link: string, folder: string): Promise<void> => {
    await write(`${link}\n`);
    if (options.open) await openBrowser(folder, link);
  };
  if (options.ssh !== undefined) {
    const { serveFarHost } = await import('./web-ssh.ts');
    return serveFarHost(options, (server, folder) => show(pageOf(server, route), folder));
  }
  const paths = profilePaths({ profile });
  await show(linkTo(paths, route), paths.profileDir);
}

/** The page of a profile's running Host. */
export function linkTo(paths: ProfilePaths, route: Record<string, string>): string {
  const host = readDescriptor(paths);
  if (!host) throw new TroupeError('host_unavailable', 'The Host has just stopped. Try again.');
  if (!host.endpoint.startsWith('ws://')) {
    throw new TroupeError(
      'invalid_params',
      `A browser can't reach a Host on a local socket. Set "listen" in ${paths.configFile} to a host:port, then run \`${hint('daemon restart')}\`.`,
    );
  }
  return pageOf(host, route);
}

/** The token is in the fragment, which a browser sends nowhere. It stays in the history, so it ends with the Host. */
function pageOf(host: Tokens & { endpoint: string }, route: Record<string, string>): string {
  // A busy Host of an earlier release serves its own page, and has only the one token.
  const token = host.linkToken ?? host.token;
  return `${host.endpoint.replace('ws', 'http')}/#${new URLSearchParams({ ...route, token })}`;
}

/** Any user can read a process's arguments, so the browser is given a private file that leads to the link. */
async function openBrowser(folder: string, link: string): Promise<void> {
  const file = join(folder, 'open.html');
  const refresh = `<meta http-equiv="refresh" content="0;url=${link.replaceAll('&', '&amp;')}">`;
  try {
    await writeFile(file, `<!doctype html><title>Troupe</title>${refresh}\n`, { mode: 0o600 });
  } catch (error) {
    return note(safeLine(`${explained(error)} Paste the link into your browser.`));
  }
  const opener = process.platform === 'darwin' ? 'open' : 'xdg-open';
  const child = spawn(opener, [file], { detached: true, stdio: 'ignore' });
  await once(child, 'spawn').then(
    () => note('Opening it in your browser. If nothing opens, paste the link there.'),
    () => note(`There is no ${opener} here, so paste the link into your browser.`),
  );
}
