// How every face describes a time, a provider's key, a workflow and a moved Project.
import type { Forgotten, Kept } from '../contract/methods/config.ts';
import type { Result } from '../contract/methods/table.ts';
import type { WorkflowSummary } from '../contract/workflow.ts';

export function dateAndTime(at: number): string {
  // Sweden writes dates as ISO 8601 does.
  return new Date(at).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
}

export type KnownProvider = Result<'catalog.providers'>[number];

export function describeKey({ keySource, keptIn, apiKeyEnv }: KnownProvider): string {
  return {
    not_needed: 'needs no key',
    client_env: `key in ${apiKeyEnv}`,
    login: `logged in, key in ${keptIn === 'keychain' ? 'the keychain' : 'a file'}`,
    host_env: `key in the Host's ${apiKeyEnv}`,
    missing: `needs ${apiKeyEnv}`,
  }[keySource];
}

/** Where a key or a login was saved, as the end of a sentence. */
export function describeKept({ keptIn, warning }: Kept): string {
  const place = keptIn === 'keychain' ? 'the keychain' : 'a file that only you can read';
  return `saved in ${place}. ${warning ?? ''}`.trim();
}

export function describeLogout(name: string, { removed, warning }: Forgotten): string {
  return removed ? `Logged out of ${name}. ${warning ?? ''}`.trim() : `No login to ${name} was saved.`;
}

export const pasteAdvice =
  "If your browser is not on the Host's machine, it ends at a page that does not load. Paste that page's address";

export function isActive({ state }: WorkflowSummary): boolean {
  return state === 'running' || state === 'paused' || state === 'stopping';
}

export function progressOf({ state, steps }: WorkflowSummary): string {
  return `${state}, ${steps.filter((step) => step.state === 'completed').length} of ${steps.length} done`;
}

/** What came of `projects.relocate`, a sentence a line. */
export function relocationReport({
  project,
  mergedProjectId,
  endedJobs,
}: Result<'projects.relocate'>): string[] {
  return [
    `The Project is now at ${project.workDir}, with its Sessions, notes, grants and checkpoints.`,
    ...(mergedProjectId ? ['The Project that was registered there is now part of it.'] : []),
    ...endedJobs.map((command) => `This job was ended: ${command}`),
  ];
}
