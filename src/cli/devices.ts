import { renderUnicodeCompact } from 'uqr';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { type CommonOptions, withClient } from './connect.ts';
import { hint } from './hosting/hint.ts';
import { note, safeLine, write, writeJson, writeTable } from './output.ts';

export async function pair(options: CommonOptions & { relay?: string }): Promise<void> {
  const relayToken = process.env.TROUPE_RELAY_TOKEN?.trim() || undefined;
  const made = await withClient(options, ({ devices }) =>
    devices.pair({ relayUrl: options.relay, relayToken }),
  );
  if (options.json) return void (await writeJson(made));
  if (process.stdout.isTTY) await write(`${qrCode(made.link)}\n\n`);
  await write(`${made.link}\n`);
  note(
    `It works once, within ${limits.pairingMs / 60_000} minutes. Whoever opens it can run commands as you.`,
  );
}

export async function list(options: CommonOptions): Promise<void> {
  const all = await withClient(options, ({ devices }) => devices.list());
  if (options.json) return void (await writeJson(all));
  const { relay, clients } = all;
  if (!relay || clients.length === 0) return note(`No client is paired. \`${hint('pair')}\` pairs one.`);
  const rows = clients.map(({ clientId, pairedAt, connected, name }) => [
    clientId.slice(0, 8),
    new Date(pairedAt).toISOString().slice(0, 10),
    connected ? 'yes' : 'no',
    name,
  ]);
  await writeTable([['ID', 'PAIRED', 'CONNECTED', 'NAME'], ...rows]);
  const state = relay.state === 'linked' ? 'is connected' : 'is not connected';
  note(safeLine(`The Host ${state} to ${relay.url}. ${relay.error ?? ''}`));
}

export function revoke(options: CommonOptions, given: string): Promise<void> {
  return withClient(options, async ({ devices }) => {
    const { clients } = await devices.list();
    const [only, ...others] = clients.filter(
      (it) => it.name === given || (given && it.clientId.startsWith(given)),
    );
    if (!only || others.length > 0) {
      const what = only ? 'More than one paired client' : 'No paired client';
      const message = `${what} goes by ${JSON.stringify(given)}. \`${hint('devices')}\` gives each one's id.`;
      throw new TroupeError(only ? 'invalid_params' : 'not_found', message);
    }
    await devices.revoke(only.clientId);
    await write(`${safeLine(only.name)} is revoked.\n`);
  });
}

/** White on black whatever the terminal's theme, since not every camera reads an inverted code. */
function qrCode(link: string): string {
  return renderUnicodeCompact(link, { border: 2 }).replace(/^.*$/gm, '\x1b[97;40m$&\x1b[0m');
}
