// A busy Host outlasts an upgrade. A command says so, and does not let it pass for the new release.

import { releaseOrder } from '../../client/daemon-control.ts';
import type { ProductClient } from '../../client/node.ts';
import { build } from '../../contract/build.ts';
import { TroupeError } from '../../contract/errors.ts';
import { hint } from './hint.ts';
import type { HostChoice } from './host-choice.ts';

/** A Host of 0.1 skips the params that it does not know, where later ones refuse them. */
const skippedFlags = {
  until: '--until',
  worktree: '--worktree',
  outputSchema: '--output-schema',
  allow: '--allow',
  addDir: '--add-dir',
  wait: '--wait',
} as const;

/** What to tell a person whose own Host is of an earlier release. */
export function olderHostWarning(client: ProductClient, { ssh }: HostChoice): string | undefined {
  const host = client.connectionIdentity;
  if (ssh !== undefined || !host || releaseOrder(host, build) >= 0) return undefined;
  return `The Host is still Troupe ${host.version}, and lacks what is new in ${build.version}. A command replaces it once it has no turn, job or question open. \`${hint('daemon restart --force')}\` stops that work, and replaces it now.`;
}

/** Otherwise a job would end well with its check never run, or work in the Project in place of a worktree. */
export function refuseSkippedFlags(
  client: ProductClient,
  options: HostChoice & Partial<Record<keyof typeof skippedFlags, unknown>>,
): void {
  const version = client.connectionIdentity?.version;
  if (!version?.startsWith('0.1.')) return;
  const given = Object.entries(skippedFlags).filter(([key]) => options[key as keyof typeof skippedFlags]);
  if (given.length === 0) return;
  const flags = given.map(([, flag]) => flag).join(' and ');
  const wayOut = options.ssh === undefined ? '' : ' Upgrade Troupe over there.';
  const message = `Nothing was sent, since a Host of Troupe ${version} would ignore ${flags}.${wayOut}`;
  throw new TroupeError('capability_missing', message, { version });
}
