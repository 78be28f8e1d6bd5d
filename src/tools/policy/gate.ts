import { noSandbox } from '../sandbox/sandbox.ts';
import type { Intent } from '../tool.ts';
import { grantsByRules, objectionByRules, withPrefixRules } from './by-rules.ts';
import { judgeEdit, judgeRead } from './files.ts';
import { judgeShell } from './shell.ts';
import { judgeTyping } from './typing.ts';
import {
  allow,
  alsoAsking,
  ask,
  granted,
  type JudgedCall,
  type Policy,
  refuse,
  type Verdict,
} from './verdict.ts';

/** Decides whether a tool call runs, asks or is refused. It changes nothing, so it may be asked again. */
export async function judge(call: JudgedCall, given: Policy): Promise<Verdict> {
  const { intent } = call;
  const objection = await objectionByRules(call, given);
  if (objection?.refuses) return refuse(objection.reason);
  const policy = { ...given, grants: [...given.grants, ...(await grantsByRules(call, given))] };
  if (intent.kind === 'edit') return judgeEdit(call, intent, policy, objection?.reason);
  const verdict = await judgeByMode(call, intent, policy);
  // A question and a plan go to a person anyway.
  if (!objection || verdict.decision === 'refuse' || intent.kind === 'question' || intent.kind === 'plan')
    return verdict;
  const where = intent.kind === 'read' && { path: intent.path };
  return alsoAsking(verdict, call, policy, { reason: objection.reason, inEveryMode: true, ...where });
}

async function judgeByMode(
  call: JudgedCall,
  intent: Exclude<Intent, { kind: 'edit' }>,
  policy: Policy,
): Promise<Verdict> {
  switch (intent.kind) {
    case 'none':
      return allow();
    case 'read':
      return judgeRead(call, intent.path, policy);
    case 'shell':
      return intent.typedInto
        ? judgeTyping(call, intent.command, intent.typedInto, withPrefixRules(policy))
        : judgeShell(call, intent, policy);
    case 'network':
      return judgeFetch(call, intent.url, policy);
    case 'outside':
      return judgeOutside(call, intent.registrationId, policy);
    case 'mcp':
      return judgeMcp(call, intent, policy);
    case 'question': {
      const prompt = { kind: 'question', options: { questions: intent.questions } } as const;
      return { decision: 'ask', prompt, classify: false, sandbox: noSandbox };
    }
    case 'plan':
      if (policy.mode !== 'plan') {
        return refuse(
          `The mode is ${policy.mode}, not plan, so no plan needs approval. Go on with the work.`,
        );
      }
      return ask(call, policy, {
        subject: 'plan',
        reason: 'Approving this plan ends plan mode.',
        plan: intent.plan,
      });
  }
}

function judgeFetch(call: JudgedCall, url: string, policy: Policy): Verdict {
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol)) {
    return refuse('Only a whole http:// or https:// address can be fetched.');
  }
  const { origin } = address;
  const isGranted = granted(policy, 'site').includes(origin) || granted(policy, 'tool').includes(call.name);
  if (policy.mode === 'full-access' || isGranted) return allow();
  return ask(call, policy, {
    reason: `It fetches from ${origin}, a site that has not been allowed.`,
    suggestions: [{ kind: 'site', value: origin, label: `Fetch from ${origin}` }],
  });
}

/** What a server's tool does can't be seen from here, so its claim to only read lets it ask in plan mode, and no more. */
export function judgeMcp(
  call: JudgedCall,
  { server, prefix, readOnly }: Extract<Intent, { kind: 'mcp' }>,
  policy: Policy,
): Verdict {
  if (policy.mode === 'full-access') return allow();
  if (policy.mode === 'plan' && !readOnly) {
    return refuse(
      `Plan mode allows only reads, and the MCP server "${server}" does not mark this tool as one.`,
    );
  }
  const wholeServer = `${prefix}*`;
  // Skills written for other agents name a whole server as `mcp__server`.
  const covering = [call.name, wholeServer, prefix.slice(0, -2)];
  if (granted(policy, 'tool').some((value) => covering.includes(value))) return allow();
  return ask(call, policy, {
    reason: `It calls the MCP server "${server}", which runs outside the sandbox.`,
    suggestions: [
      { kind: 'tool', value: call.name, label: `Use ${call.name}` },
      { kind: 'tool', value: wholeServer, label: `Use every tool of "${server}"` },
    ],
  });
}

/** Starting the outside agent `registrationId`; or, with none, a call of one that the gate can't read. */
export function judgeOutside(call: JudgedCall, registrationId: string | undefined, policy: Policy): Verdict {
  if (policy.mode === 'full-access') return allow();
  if (policy.mode === 'plan') {
    return refuse('In plan mode no outside agent may act, since nothing holds it to reading.');
  }
  if (registrationId === undefined) {
    return ask(call, policy, { reason: 'It runs outside the sandbox.', needsPerson: true });
  }
  if (policy.sandbox.mode === 'required') {
    return refuse(
      'The config requires a sandbox, and an outside agent runs in none. Do this work without it.',
    );
  }
  const value = `${call.name}:${registrationId}`;
  if (granted(policy, 'tool').includes(value)) return allow();
  return ask(call, policy, {
    reason: `The outside agent "${registrationId}" runs outside the sandbox, and may act without asking.`,
    suggestions: [{ kind: 'tool', value, label: `Start the outside agent "${registrationId}"` }],
    needsPerson: true,
  });
}
