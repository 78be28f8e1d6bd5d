import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { newToken } from '../../transport/access.ts';
import { bridge } from '../../transport/bridge.ts';
import { listen } from '../../transport/ws-server.ts';
import type { CommonOptions } from '../connect.ts';
import { note, noteError } from '../output.ts';
import { sshTransport } from './ssh.ts';

/** Serves the page on loopback, in front of the far Host, until a signal. `show` also gets a private folder. */
export async function serveFarHost(
  options: CommonOptions,
  show: (server: { endpoint: string; token: string }, folder: string) => Promise<void>,
): Promise<void> {
  const ended = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  let lastFailure = '';
  // Each tab has an `ssh` of its own, and nothing is drawn in this terminal that a prompt could spoil.
  const accept = bridge(sshTransport({ ...options, prompts: 'always' }), ({ message }) => {
    if (message !== lastFailure) noteError(message);
    lastFailure = message;
  });
  const token = newToken();
  const listener = await listen({
    address: '127.0.0.1:0',
    token,
    // It ends with this process, so the browser may store it.
    linkToken: token,
    allowedOrigins: () => [],
    accept,
    onInternalError: (error) => noteError(messageOf(error)),
  });
  const folder = await mkdtemp(join(tmpdir(), 'troupe-web-'));
  try {
    await show({ endpoint: listener.endpoint, token }, folder);
    note('The link works until you press Ctrl-C, which stops no work over there.');
    await ended;
  } finally {
    await Promise.all([listener.close(), rm(folder, { recursive: true, force: true })]);
  }
}
