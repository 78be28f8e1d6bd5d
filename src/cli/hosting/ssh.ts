// What `--ssh` means.

import { posix } from 'node:path';
import { createSshProxyTransport, type ProductClient, type Transport } from '../../client/node.ts';
import { note, safe } from '../output.ts';
import { type HostChoice, targetOf } from './host-choice.ts';

export function sshTransport({ ssh = '', sshTroupe, profile, prompts }: HostChoice): Transport {
  const { destination } = targetOf(ssh);
  const onNotice = (text: string): void => note(safe(text));
  return createSshProxyTransport({ destination, command: sshTroupe, profile, prompts, onNotice });
}

/** The real path of the far directory. One that is not absolute starts from the home over there. */
export async function farDirectory({ projects }: ProductClient, ssh: string): Promise<string> {
  const dir = targetOf(ssh).dir.replace(/^~(\/+|$)/, '');
  const path = posix.isAbsolute(dir) ? dir : posix.join((await projects.listDirectories()).path, dir);
  return (await projects.listDirectories(path)).path;
}
