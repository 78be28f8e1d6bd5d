import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { withClient } from '../connect.ts';
import { usageError } from '../exit.ts';
import { readKeymap } from '../hosting/keybindings.ts';
import { extrasFrom, type InputOptions } from '../print/input.ts';
import { openSession, settingsFrom, untilFrom } from '../print/session.ts';
import { imageOf } from './editor/images.ts';
import { setKeymap } from './keymap.ts';

/** Plain `troupe`: the terminal UI, until the person detaches or quits. `prompt` is sent as if it were typed. */
export async function tui(options: InputOptions, prompt = ''): Promise<void> {
  const until = untilFrom(options);
  const settings = { ...settingsFrom(options, process.env), ...(until && { until }) };
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw usageError(
      'The terminal UI needs a terminal. For one job without it, run troupe -p "prompt". troupe --help has the rest.',
    );
  }
  setKeymap(readKeymap());
  const { allow, addDirs, attachments = [] } = await extrasFrom(options);
  const images = await Promise.all(
    attachments.map(async ({ data }, at) => {
      const path = options.image?.[at] ?? '';
      const image = await imageOf(Buffer.from(data, 'base64'), `--image ${path}`).catch((error) => {
        throw usageError(error.message);
      });
      return { image, name: basename(path) };
    }),
  );
  // An identity of its own, so that quitting ends this window's work and no other's.
  const identity = { name: 'troupe-terminal', instanceId: randomUUID(), instanceSecret: randomUUID() };
  await withClient(
    options,
    async (client) => {
      const sessionId = await openSession(client, options, settings);
      const { run } = await import('./run.ts');
      await run(client, options, sessionId, { prompt, images, rights: { allow, addDirs } });
    },
    identity,
    'refuse',
  );
}
