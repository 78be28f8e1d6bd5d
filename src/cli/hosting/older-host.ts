// A busy Host outlasts an upgrade. A command says so, and does not let it pass for the new release.
import { releaseOrder } from '../../client/daemon-control.ts';
import type { ProductClient } from '../../client/node.ts';
import { build } from '../../contract/build.ts';
import { hint } from './hint.ts';
import type { HostChoice } from './host-choice.ts';

/** What to tell a person whose own Host is of an earlier release. */
export function olderHostWarning(client: ProductClient, { ssh }: HostChoice): string | undefined {
  const host = client.connectionIdentity;
  if (ssh !== undefined || !host || releaseOrder(host, build) >= 0) return undefined;
  return `The Host is still Troupe ${host.version}, and lacks what is new in ${build.version}. A command replaces it once it has no turn, job or question open. \`${hint('daemon restart --force')}\` stops that work, and replaces it now.`;
}
