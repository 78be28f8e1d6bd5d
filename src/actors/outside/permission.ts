import type { PermissionOption, RequestPermissionOutcome } from '@agentclientprotocol/sdk';
import { messageOf } from '../../contract/errors.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import { isRecord, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { stampOf } from '../../tools/files/target.ts';
import { judge } from '../../tools/policy/gate.ts';
import { realTarget } from '../../tools/real-path.ts';
import type { Intent } from '../../tools/tool.ts';
import type { RunParts } from '../run/run-parts.ts';
import { answerToEvent, policyOf } from '../tool-call/check.ts';
import type { OutsideCall } from './call.ts';

type Ask = (prompt: Prompt) => Promise<Interaction>;

/** Answers an outside agent's request by the gate, or by a person. It only ever allows once: grants stay with the Host. */
export async function permit(
  run: RunParts,
  call: OutsideCall,
  options: PermissionOption[],
  signal: AbortSignal,
): Promise<RequestPermissionOutcome> {
  const { interactions, journal } = run.session;
  const ask: Ask = (prompt) => interactions.ask(prompt, { runId: run.runId, toolCallId: call.id }, signal);
  let chosen: PermissionOption | undefined;
  try {
    await clear(run, call, ask);
    chosen = await choose(call, options, ask);
  } catch (error) {
    if (signal.aborted) call.refuse('Not run: it was stopped before it was allowed.');
    else call.deny(messageOf(error));
    chosen = options.find(({ kind }) => kind === 'reject_once');
  }
  await journal.stored();
  return chosen && !signal.aborted
    ? { outcome: 'selected', optionId: chosen.optionId }
    : { outcome: 'cancelled' };
}

/** Throws the reason why it may not go ahead. */
async function clear(run: RunParts, call: OutsideCall, ask: Ask): Promise<void> {
  const prompt = await promptFor(run, call);
  if (!prompt) return;
  const files = await editedFiles(run, call);
  const answer = answerToEvent(await ask(prompt));
  if ('reason' in answer) throw new Error(answer.reason);
  const changed = files.find(({ path, stamp }) => stamp !== stampOf(path));
  if (changed)
    throw new Error(`Not run: ${changed.path} changed while this waited for approval. Read it again.`);
  // The mode or the rules may have come to refuse it meanwhile.
  await promptFor(run, call);
}

/** The agent writes these itself, perhaps whole, from what it read before it asked. */
async function editedFiles(run: RunParts, call: OutsideCall): Promise<{ path: string; stamp: string }[]> {
  const intents = await intentsOf(call, run.session.project.workDir);
  return intents.flatMap((it) => (it.kind === 'edit' ? { path: it.path, stamp: stampOf(it.path) } : []));
}

async function promptFor(run: RunParts, call: OutsideCall): Promise<Prompt | undefined> {
  const { title, rawInput = {} } = call.reported;
  if (isTooDeep(rawInput, limits.jsonDepth / 2))
    throw new Error('Not run: its input nests too deep to be shown.');
  const input = isRecord(rawInput) ? { title, ...rawInput } : { title, input: rawInput };
  const policy = await policyOf(run);
  const intents = await intentsOf(call, policy.workDir);
  const verdicts = await Promise.all(
    intents.map((intent) => judge({ name: call.name, input, intent }, policy)),
  );
  for (const verdict of verdicts) if (verdict.decision === 'refuse') throw new Error(verdict.reason);

  const asked = verdicts.flatMap((it) =>
    'prompt' in it && it.prompt.kind === 'permission' ? it.prompt.options : [],
  );
  if (!asked[0]) return undefined;
  const reasons = new Set(asked.map(({ reason }) => reason));
  const reason = ['An outside agent asks, and would do this itself.', ...reasons].join(' ');
  return { kind: 'permission', options: { ...asked[0], reason, diff: (await call.diff()) || undefined } };
}

/** What the agent says that the call would do, in the gate's terms. */
async function intentsOf(call: OutsideCall, workDir: string): Promise<Intent[]> {
  const { kind, locations, content, rawInput } = call.reported;
  const { command, url } = isRecord(rawInput) ? rawInput : {};
  const line = Array.isArray(command) ? command.map(quoted).join(' ') : command;
  if (kind === 'execute' && typeof line === 'string')
    return [{ kind: 'shell', command: line, unsandboxed: true }];
  if (kind === 'fetch' && typeof url === 'string') return [{ kind: 'network', url }];

  const named = [...(locations ?? []), ...(content ?? []).filter((it) => it.type === 'diff')];
  const paths = await Promise.all(
    [...new Set(named.map(({ path }) => path))].map((it) => realTarget(it, workDir)),
  );
  if (paths.length > 0 && kind === 'read') return paths.map((path) => ({ kind, path }));
  if (paths.length > 0 && kind === 'edit')
    return paths.map((path) => ({ kind, path, preview: async () => ({}) }));
  return [{ kind: 'outside' }];
}

function quoted(word: unknown): string {
  return `'${String(word).replaceAll("'", "'\\''")}'`;
}

/** Several ways to say yes are a question, which no mode answers for a person. */
async function choose(call: OutsideCall, options: PermissionOption[], ask: Ask): Promise<PermissionOption> {
  const ways = options.filter(({ kind }) => kind === 'allow_once');
  if (!ways[0]) throw new Error('Not run: the agent offered no way to allow it only once.');
  if (ways.length === 1) return ways[0];
  const questions = [{ question: call.reported.title || call.name, choices: ways.map(({ name }) => name) }];
  const { response } = await ask({ kind: 'question', options: { questions } });
  const [answer] = response?.kind === 'question' ? response.answers.flat() : [];
  const chosen = ways.find(({ name }) => name === answer);
  if (!chosen) throw new Error('Not run: none of its choices was taken.');
  return chosen;
}
