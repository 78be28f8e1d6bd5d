import { isDeepStrictEqual } from 'node:util';
import type { CredentialRequest } from '../contract/authorization.ts';
import type { Env } from '../contract/common.ts';
import type { Presence } from '../contract/methods/declare.ts';
import type { Terms } from '../contract/terms.ts';
import type { Allowance, Tool } from '../tools/tool.ts';

/** A binding whose leases were found on the connection that sent it. */
export interface Bound {
  /** Equal for equal bindings, which alone may share a Run. */
  key: string;
  /** False for good, once any of its leases has ended. */
  isLive(): boolean;
  credential?: {
    providers: readonly string[];
    resolve(request: CredentialRequest, signal: AbortSignal): Promise<string>;
  };
  tools: readonly Tool[];
}

/** On whose behalf work is done. All but `owner`, `terms` and the `Presence` is held in memory only. */
export interface Authority extends Presence {
  /** A `clientId`. */
  owner: string;
  env?: Env;
  bound?: Bound;
  /** What its Run may do without asking, beyond the stored grants. */
  grants?: Allowance[];
  terms?: Terms;
  /** The Runs that it is done for, the outermost first. */
  parentRunIds?: string[];
  /** It was loaded from the store, so the client that answers or resumes supplies the rest. */
  restored?: boolean;
}

/** A Run, to what works on its behalf. */
export interface RunIdentity<Session> {
  readonly session: Session;
  readonly runId: string;
  readonly authority: Authority;
}

export function sameBinding(a: Authority, b: Authority): boolean {
  return a.bound?.key === b.bound?.key;
}

export function sameTerms(a: Authority, b: Authority): boolean {
  return isDeepStrictEqual(a.terms, b.terms);
}

/** The authority of work that was loaded from the store. */
export function restoredFrom(owner: string, row: Presence & { terms?: Terms }): Authority {
  return { owner, ...presenceOf(row), terms: row.terms, restored: true };
}

export function withEnv(authority: Authority, env: Env | undefined): Authority {
  const { owner, terms, restored } = authority;
  return restored ? { owner, ...presenceOf(authority), terms, env } : authority;
}

export function presenceOf({ waitForReset, unattended }: Presence): Presence {
  return { waitForReset, unattended };
}
