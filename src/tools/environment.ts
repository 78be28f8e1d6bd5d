import type { Env } from '../contract/common.ts';

const baseNames = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** Nobody is at a keyboard, so whatever would wait for one must go on, or fail, at once. */
const unattended: Env = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
};

/** A local server's stand-in key, such as `x` or `local`, is also a piece of PATH, which must stay. */
const shortestRealKey = 8;

/** A command's whole environment: what the Run's owner declared, else a minimal base, and `added`, less the secrets. */
export function shellEnvironment(
  declared: Env | undefined,
  hostEnv: Env,
  secrets: { names: ReadonlySet<string>; values: readonly string[] },
  added: Env = {},
): Env {
  const holdsSecret = (value: string): boolean =>
    secrets.values.some((secret) =>
      secret.length < shortestRealKey ? secret !== '' && value === secret : value.includes(secret),
    );
  const offered = declared
    ? Object.entries(declared)
    : Object.entries(hostEnv).filter(([name]) => baseNames.test(name));
  const kept = [...offered, ...Object.entries(added)].filter(
    ([name, value]) => value !== undefined && !secrets.names.has(name) && !holdsSecret(value),
  );
  return { ...Object.fromEntries(kept), ...unattended };
}
