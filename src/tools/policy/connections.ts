import { isPrivate } from '../addresses/private.ts';
import { type Destination, nameOf } from '../sandbox/network/traffic.ts';
import { allowsSite, isOfSite } from './by-rules.ts';
import type { ToolRule } from './tool-rules.ts';
import { allow, ask, granted, type JudgedCall, type Policy, refuse, type Verdict } from './verdict.ts';

/** A connection that a sandboxed command is making. */
export function judgeConnection(
  call: Omit<JudgedCall, 'intent'>,
  destination: Destination,
  policy: Policy,
): Verdict {
  const { kind, value, via } = destination;
  if (policy.mode === 'plan') return refuse('plan mode allows no network');
  const { deny, ask: asking } = policy.toolRules;
  const isCaught = (rule: ToolRule): boolean => kind === 'site' && isOfSite(rule, new URL(value));
  const denial = deny.find(isCaught);
  if (denial) return refuse(`the rule ${denial.text} in ${denial.source} denies it`);
  const askRule = asking.find(isCaught);
  if (!askRule && (policy.mode === 'full-access' || isAllowed(destination, policy))) return allow();
  const name = nameOf(destination);
  const reason = via
    ? `The command wants to connect to ${via}, which leads to the private address ${name}.`
    : `The command wants to connect to ${name}, which has not been allowed.`;
  return ask(call, policy, {
    subject: 'connection',
    reason: askRule ? `${reason} It matches the ask rule ${askRule.text} in ${askRule.source}.` : reason,
    ...(askRule && { inEveryMode: true }),
    suggestions: [{ kind, value, label: `Connect to ${name}` }],
    needsPerson: kind === 'port' || isPrivate(new URL(value).hostname),
  });
}

export function isAllowed({ kind, value }: Destination, policy: Policy): boolean {
  if (granted(policy, kind).includes(value)) return true;
  if (kind === 'port') return policy.sandbox.ports.includes(Number(value));
  const site = new URL(value);
  const { sandbox, toolRules } = policy;
  return (
    sandbox.sites.some((entry) => covers(entry, site)) ||
    toolRules.allow.some((rule) => allowsSite(rule, site))
  );
}

/** An entry with no port covers 80 and 443, and one with no scheme both. No wildcard covers a private address. */
function covers(entry: string, site: URL): boolean {
  if (entry === '*') return !isPrivate(site.hostname);
  const [, scheme = `${site.protocol}//`, wildcard, rest] = /^(\w+:\/\/)?(\*\.)?(.*)$/.exec(entry) ?? [];
  const named = URL.parse(`${scheme}${rest}`);
  if (named?.protocol !== site.protocol || named.port !== site.port) return false;
  return wildcard ? site.hostname.endsWith(`.${named.hostname}`) : site.hostname === named.hostname;
}
