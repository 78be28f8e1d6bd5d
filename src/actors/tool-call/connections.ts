import type { ToolEntry } from '../../contract/entry.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { judgeConnection } from '../../tools/policy/connections.ts';
import type { Policy } from '../../tools/policy/verdict.ts';
import {
  type Answer,
  type Destination,
  type JudgeConnection,
  nameOf,
} from '../../tools/sandbox/network/traffic.ts';
import type { RunParts } from '../run/run-parts.ts';
import { classify } from './classifier.ts';
import { noteDenial } from './denials.ts';

/** Puts a running command's connection to the gate, and to a person if the gate asks. */
export async function decideConnection(...args: Parameters<typeof decide>): Promise<Answer> {
  const [run, entry] = args;
  const answer = await decide(...args);
  if (!answer.isAllowed) noteDenial(run, entry, answer.why);
  return answer;
}

async function decide(
  run: RunParts,
  { id, tool, origin }: ToolEntry,
  policy: Policy,
  ...[destination, { background, signal, onAsking, hasEnded }]: Parameters<JudgeConnection>
): Promise<Answer> {
  const verdict = judgeConnection(
    { name: tool.name, input: { command: Object(tool.input).command } },
    destination,
    policy,
  );
  if (verdict.decision === 'allow') return { isAllowed: true };
  if (verdict.decision === 'refuse') return refusal(destination, verdict.reason, false);

  // A job outlives its call and its Run, and then asks in whichever Run its Session has.
  const session = background ? run.session.root : run.session;
  const { runId } = session.journal.row.session;
  if (!runId || session.journal.isClosed || signal.aborted) {
    return refusal(destination, 'nobody could be asked at the time', false);
  }
  onAsking();
  const { prompt } = verdict;
  // A person's own call involves no model.
  const mayClassify = verdict.classify && origin && runId === run.runId && prompt.kind === 'permission';
  const judged = mayClassify ? await run.track(classify(run, prompt.options, signal)) : undefined;
  if (judged && !judged.allow) {
    return refusal(destination, `the automatic permission check said: ${judged.reason}`, true);
  }
  if (!judged) {
    const asked = await session.interactions.ask(prompt, { runId, toolCallId: id }, signal);
    const why = whyNot(asked);
    if (why) return refusal(destination, why, asked.state !== 'abandoned');
  }
  if (hasEnded()) run.grants.push(destination);
  return { isAllowed: true };
}

function whyNot({ state, response }: Interaction): string | undefined {
  if (response?.kind !== 'permission')
    return state === 'expired' ? 'nobody answered in time' : 'it was not approved';
  const { decision } = response;
  if (decision.type !== 'reject') return undefined;
  return decision.reason ? `it was rejected (${decision.reason})` : 'the user rejected it';
}

function refusal(destination: Destination, cause: string, isFinal: boolean): Answer {
  const { kind, value, via } = destination;
  const name = via ? `${via}, which leads to the private address ${value}` : nameOf(destination);
  const setting = kind === 'port' ? `${value} in sandboxPorts` : `"${value}" in sandboxSites`;
  const why = `The sandbox refused a connection to ${name}: ${cause.replace(/\.$/, '')}. The user can allow it with ${setting} in their config.`;
  return { isAllowed: false, why, isFinal };
}
