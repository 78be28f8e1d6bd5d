import type { Env } from '../../contract/common.ts';
import type { ExecRules } from '../../contract/config.ts';
import type { Grant, GrantSuggestion, Prompt } from '../../contract/interaction.ts';
import type { PermissionMode } from '../../contract/settings.ts';
import type { Confinement } from '../sandbox/layout.ts';
import { noSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import type { Intent, Preview, Workspace } from '../tool.ts';
import type { ToolRules } from './tool-rules.ts';

export interface JudgedCall {
  name: string;
  input: unknown;
  intent: Intent;
}

export interface Policy extends Workspace {
  mode: PermissionMode;
  /** From the config, with a trusted Project's merged in. */
  rules: ExecRules;
  /** From `createHost`. They outrank rules and grants, and nothing loosens them. */
  adminRules: ExecRules;
  /** From the settings that the user has for Claude Code. */
  toolRules: ToolRules;
  /** Why a shell hook wants a person asked about this call. */
  askedByHook?: string;
  /** The Project's files that shell hooks run, as paths from its folder. */
  hookScripts?(): string[];
  grants: readonly Pick<Grant, 'kind' | 'value'>[];
  /** The user's patterns for what no tool may read. */
  denyRead: readonly string[];
  sandbox: Pick<Confinement, 'writable' | 'variables' | 'session' | 'judgeConnection'> & {
    mode: 'auto' | 'required' | 'off';
    network: boolean;
    sites: readonly string[];
    ports: readonly number[];
    /** A command's environment, before the sandbox leaves any of it out. */
    env(): Env;
  };
  /** To find the sandbox's program, which a Run's own PATH must never choose. */
  hostEnv: Env;
}

export type Verdict =
  | { decision: 'allow'; sandbox: Sandbox }
  /** The model reads the reason. With `isFaulty` the call could not have worked anyway. */
  | { decision: 'refuse'; reason: string; isFaulty?: boolean }
  /** `sandbox` applies once it is approved. With `classify`, a classifier may answer for the person. */
  | { decision: 'ask'; prompt: Prompt; classify: boolean; sandbox: Sandbox; shownDiff?: string };

export type Suggestion = Omit<GrantSuggestion, 'id'>;

interface Asking extends Preview {
  subject?: 'connection' | 'plan';
  reason: string;
  path?: string;
  plan?: string;
  inEveryMode?: boolean;
  suggestions?: Suggestion[];
  sandbox?: Sandbox;
  /** Not a classifier's to answer, even in `auto`. */
  needsPerson?: boolean;
}

export function allow(sandbox: Sandbox = noSandbox): Verdict {
  return { decision: 'allow', sandbox };
}

export function refuse(reason: string): Verdict {
  return { decision: 'refuse', reason };
}

export function ask(
  call: Omit<JudgedCall, 'intent'>,
  policy: Policy,
  asking: Asking,
): Extract<Verdict, { decision: 'ask' }> {
  const { suggestions = [], sandbox = noSandbox, needsPerson = false, fingerprint, ...shown } = asking;
  const grantSuggestions = suggestions.map((suggestion, index) => ({
    id: `${suggestion.kind}-${index + 1}`,
    ...suggestion,
  }));
  const options = {
    subject: 'tool_call' as const,
    toolName: call.name,
    input: call.input,
    ...shown,
    grantSuggestions,
  };
  const classify = policy.mode === 'auto' && !needsPerson;
  return {
    decision: 'ask',
    prompt: { kind: 'permission', options },
    classify,
    sandbox,
    shownDiff: fingerprint,
  };
}

/** The verdict, with one more reason for which a person must be asked. */
export function alsoAsking(
  verdict: Exclude<Verdict, { decision: 'refuse' }>,
  call: JudgedCall,
  policy: Policy,
  { reason, suggestions = [], ...more }: Pick<Asking, 'reason' | 'suggestions' | 'path' | 'inEveryMode'>,
): Extract<Verdict, { decision: 'ask' }> {
  const own =
    verdict.decision === 'ask' && verdict.prompt.kind === 'permission' ? verdict.prompt.options : undefined;
  return ask(call, policy, {
    ...(own?.inEveryMode && { inEveryMode: true }),
    ...more,
    reason: own ? `${reason}\n${own.reason}` : reason,
    suggestions: [...suggestions, ...(own?.grantSuggestions.map(({ id: _, ...rest }) => rest) ?? [])],
    sandbox: verdict.sandbox,
    needsPerson: true,
  });
}

/** The values of the grants of one kind. */
export function granted(policy: Policy, kind: Grant['kind']): string[] {
  return policy.grants.filter((grant) => grant.kind === kind).map((grant) => grant.value);
}
