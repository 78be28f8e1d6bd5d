import { messageOf } from '../contract/errors.ts';
import type { Result } from '../contract/methods/table.ts';
import { type CommonOptions, withClient } from './connect.ts';
import { exitCodes } from './exit.ts';
import { checkWithoutHost } from './hosting/offline-checks.ts';
import { colorsFor, safe, write, writeJson } from './output.ts';

type Check = Result<'host.diagnose'>[number];

export async function doctor(options: CommonOptions): Promise<void> {
  const checks = await withClient(options, async (client): Promise<Check[]> => {
    const { version, pid } = await client.host.status();
    const detail = `Troupe ${version} is running, as process ${pid}.`;
    return [{ name: 'host', state: 'ok', detail }, ...(await client.host.diagnose())];
  }).catch((error: unknown): Check[] => [
    { name: 'host', state: 'error', detail: messageOf(error) },
    ...(options.ssh === undefined ? checkWithoutHost(options) : []),
  ]);

  const { green, yellow, red } = colorsFor(process.stdout);
  const marks = { ok: green('ok     '), warning: yellow('warning'), error: red('error  ') };
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.map(
    ({ name, state, detail }) => `${marks[state]}  ${safe(`${name.padEnd(width)}  ${detail}`)}\n`,
  );
  await (options.json ? writeJson(checks) : write(lines.join('')));
  if (checks.some(({ state }) => state === 'error')) process.exitCode = exitCodes.failed;
}
