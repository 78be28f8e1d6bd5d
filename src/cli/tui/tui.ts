import { randomUUID } from 'node:crypto';
import { type CommonOptions, withClient } from '../connect.ts';
import { usageError } from '../exit.ts';
import { readKeymap } from '../hosting/keybindings.ts';
import { openSession, type SessionOptions, settingsFrom, untilFrom } from '../print/session.ts';
import { setKeymap } from './keymap.ts';

/** Plain `troupe`: the terminal UI, until the person detaches or quits. `prompt` is sent as if it were typed. */
export async function tui(options: CommonOptions & SessionOptions, prompt = ''): Promise<void> {
  const until = untilFrom(options);
  const settings = { ...settingsFrom(options, process.env), ...(until && { until }) };
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw usageError(
      'The terminal UI needs a terminal. For one job without it, run troupe -p "prompt". troupe --help has the rest.',
    );
  }
  setKeymap(readKeymap());
  // An identity of its own, so that quitting ends this window's work and no other's.
  const identity = { name: 'troupe-terminal', instanceId: randomUUID(), instanceSecret: randomUUID() };
  await withClient(
    options,
    async (client) => {
      const sessionId = await openSession(client, options, settings);
      const { run } = await import('./run.ts');
      await run(client, options, sessionId, prompt);
    },
    identity,
    'refuse',
  );
}
