import { isDeepStrictEqual as isEqual } from 'node:util';
import { endedSilently } from '../../src/actors/run/notices.ts';
import { hasEnded } from '../../src/contract/run.ts';
import { ofAgents } from './agent-invariants.ts';
import { type Evidence, marksIn, textOfInput } from './evidence.ts';
import type { Invariant } from './facts.ts';
import { ofReceipts } from './receipt-invariants.ts';
import { readStored, runOf, type Stored } from './stored.ts';

const repeatsIn = <Each>(all: Each[]) => all.filter((each, index) => all.indexOf(each) !== index);
const inputOf = ({ inputs }: Stored, id: string) => inputs.find(({ input }) => input.inputId === id);
const within = <Each extends { sessionId: string }>(sessionId: string, all: Each[]) =>
  all.filter((each) => each.sessionId === sessionId);
const callsOf = ({ entries }: Stored) =>
  entries.flatMap((entry) => {
    if (entry.type !== 'tool') return [];
    return [{ ...entry, effect: marksIn(JSON.stringify(entry.tool.input), 'effect')[0] }];
  });

/** These hold at every moment, whether or not a Host runs. */
const always: Record<string, Invariant> = {
  *'No acknowledged Input is lost'({ left, stored }) {
    for (const { inputId, state, runId, text } of left.accepted) {
      const now = inputOf(stored, inputId)?.input;
      if (!now) yield `${inputId} is gone`;
      else if (state !== 'queued' && (now.state !== state || now.runId !== runId))
        yield `${inputId} was ${state} in ${runId}, and is ${now.state} in ${now.runId}`;
      if (text !== undefined && text !== textOfInput(inputId)) yield `${inputId} came back changed`;
    }
  },

  *'Each Input is in exactly one state'({ stored }) {
    for (const { input, content } of stored.inputs) {
      const { inputId, state, runId, delivery } = input;
      const said = stored.entries.filter((entry) => entry.type === 'user' && entry.inputId === inputId);
      if (said.length !== Number(state === 'submitted'))
        yield `${inputId} is ${state}, with ${said.length} entries`;
      // An agent's objective has an id of the Host's making.
      const text = (said[0] ?? content)?.text;
      if (inputId.startsWith('input-') ? text !== textOfInput(inputId) : !text)
        yield `${inputId} has lost its text`;
      if (state === 'submitted' && !runOf(stored, runId)) yield `${inputId} has no Run`;
      if (state === 'dropped' && delivery !== 'steer') yield `${inputId} was dropped, and is no steer`;
    }
  },

  *'No tool or request runs twice'({ stored, happened }) {
    for (const effect of repeatsIn(happened.effects)) yield `${effect} happened again`;
    for (const { inputIds } of happened.requests)
      for (const id of repeatsIn(inputIds)) yield `${id} is twice in one request`;
    for (const { seq, record } of stored.requests) {
      const later = stored.requests.filter(
        (it) => it.seq > seq && it.record.target.runId === record.target.runId,
      );
      if (record.state === 'unknown' && later.length > 0)
        yield 'a Run went on after a request of unknown outcome';
      if (
        record.state === 'completed' &&
        later.some((it) => it.record.logicalRequestId === record.logicalRequestId)
      )
        yield 'a request that had completed was sent again';
    }
    for (const id of repeatsIn(stored.runs.flatMap(({ run }) => run.continues ?? [])))
      yield `the Run ${id} was continued twice`;
    for (const id of repeatsIn(happened.acceptedAnswers.map(({ requestId }) => requestId)))
      yield `two answers to ${id} were accepted`;
  },

  *'Nothing is shown as success that did not succeed'({ left, stored, happened }) {
    const finished = new Set(happened.replies.map(({ text }) => text));
    for (const entry of stored.entries) {
      const isWhole = entry.type === 'summary' || (entry.type === 'assistant' && !entry.partial);
      if (isWhole && !finished.delete(entry.text))
        yield `"${entry.text}" was not finished, or is there twice`;
    }
    for (const { id, effect, tool } of callsOf(stored)) {
      const record = stored.tool_calls.find(({ record }) => record.id === id)?.record;
      if (record?.state !== tool.status)
        yield `a call is shown as ${tool.status}, and recorded as ${record?.state}`;
      if (effect && tool.status === 'completed' && !tool.isError && !happened.effects.includes(effect))
        yield `${effect} is completed, and never happened`;
    }
    for (const { session } of stored.sessions) {
      const completed = within(session.id, stored.requests).filter(
        ({ record }) => record.state === 'completed',
      );
      if (completed.length > within(session.id, happened.replies).length)
        yield 'a request completed with no reply';
    }
    for (const { run } of stored.runs.filter(({ run }) => hasEnded(run))) {
      const states = [
        ...stored.requests.filter(({ record }) => record.target.runId === run.runId),
        ...stored.tool_calls.filter(({ record }) => record.runId === run.runId),
      ].map(({ record }) => record.state);
      if (states.some((state) => ['sent', 'prepared', 'executing'].includes(state)))
        yield `a Run is ${run.phase}, and its work is ${states}`;
      if (states.includes('unknown') && run.phase !== 'unknown')
        yield `a Run with unknown work is ${run.phase}`;
      if (run.phase !== 'completed' || run.kind !== 'inputs') continue;
      const asked = stored.inputs.flatMap(({ input }) => (input.runId === run.runId && input.until) || []);
      for (const command of [...asked, ...(run.until ?? [])]) {
        const last = callsOf(stored)
          .filter(
            (it) => it.runId === run.runId && it.tool.check && Object(it.tool.input).command === command,
          )
          .sort((a, b) => a.depth - b.depth)
          .at(-1);
        if (last?.tool.status !== 'completed' || last.tool.isError)
          yield 'a Run completed, and its check did not pass';
      }
      const answer = stored.entries.find(({ id }) => id === run.result?.entryId);
      const isTold = stored.entries.some((it) => it.runId === run.runId && it.text === endedSilently.text);
      if ((answer?.type !== 'assistant' || answer.partial) && !isTold)
        yield 'a Run completed with no whole answer, and did not say so';
    }
    for (const { clientId } of stored.exits.filter(({ receipt }) => receipt.cleanup.state === 'succeeded')) {
      if (stored.runs.some(({ run }) => run.owner === clientId && !hasEnded(run)))
        yield 'an Exit succeeded, and its client has an active Run';
      if (stored.inputs.some(({ owner, input }) => owner === clientId && input.state === 'queued'))
        yield 'an Exit succeeded, and its client has a queued Input';
    }
    for (const { clientId, receipt, executing } of left.exits) {
      if (
        receipt.cleanup.state === 'succeeded' &&
        executing.some((id) => runOf(stored, id)?.owner === clientId)
      )
        yield 'an Exit succeeded while a tool of its client was at work';
    }
  },

  *'Every reply was stored first'({ left, stored }) {
    for (const { runId, phase } of left.endedRuns)
      if (runOf(stored, runId)?.phase !== phase)
        yield `a Run ended ${phase}, and is ${runOf(stored, runId)?.phase}`;
    for (const runId of left.continuedRunIds)
      if (!runOf(stored, runId)) yield 'a Continue was accepted, and its Run is gone';
    for (const runId of left.stoppedRunIds) {
      const phase = runOf(stored, runId)?.phase ?? 'gone';
      if (['running', 'completed', 'gone'].includes(phase))
        yield `a Stop was accepted, and its Run is ${phase}`;
    }
    for (const { requestId, response } of left.acceptedAnswers) {
      const interaction = stored.interactions.find((it) => it.requestId === requestId);
      if (!isEqual(interaction?.response, response)) yield 'an accepted answer is gone';
    }
    for (const { clientId, receipt } of left.exits) {
      const now = stored.exits.find(
        (it) => it.clientId === clientId && it.receipt.requestId === receipt.requestId,
      );
      if (!now) yield 'an accepted Exit is gone';
      else if (receipt.cleanup.state === 'succeeded' && now.receipt.cleanup.state !== 'succeeded')
        yield `an Exit succeeded, and is ${now.receipt.cleanup.state}`;
    }
  },

  *'Every durable event was stored first'({ left, stored }) {
    const events = new Map(
      stored.events.map(({ sessionId, ...event }) => [`${sessionId}/${event.seq}`, event]),
    );
    for (const { sessionId, event } of left.events) {
      const { type, seq, id, at } = event;
      if (!isEqual(events.get(`${sessionId}/${seq}`), 'item' in event ? { type, seq, id, at } : event))
        yield `event ${seq} (${type}) is missing, or another`;
    }
  },

  *'Every request was stored first'({ left, stored }) {
    for (const { session } of stored.sessions) {
      const [sent, recorded] = [within(session.id, left.requests), within(session.id, stored.requests)];
      if (sent.length > recorded.length)
        yield `the model got ${sent.length}, and ${recorded.length} are recorded`;
    }
    for (const id of new Set(left.requests.flatMap(({ inputIds }) => inputIds)))
      if (inputOf(stored, id)?.input.state !== 'submitted')
        yield `the model saw ${id}, which is not submitted`;
  },

  *"Every tool's start was stored first"({ left, stored }) {
    const statuses = new Map(callsOf(stored).map(({ effect, tool }) => [effect, tool.status]));
    for (const effect of left.effects) {
      const status = statuses.get(effect) ?? 'missing';
      if (!['executing', 'completed', 'unknown'].includes(status))
        yield `${effect} happened, and is ${status}`;
    }
  },

  ...ofAgents,
  ...ofReceipts,
  'SQLite finds no damage': ({ stored }) => stored.damage,
  'No client, provider or log saw anything wrong': ({ happened }) => happened.faults,
};

/** This holds once a Host has started on what the last one left, until someone acts. */
const afterStartOn = (remains: Stored): Record<string, Invariant> => ({
  *'Only a Run that waited for a person outlives its Host'({ stored }) {
    // A Run whose deadline fell while no Host ran has moved on by now, and may have started agents.
    const expired = stored.interactions.filter(({ state }) => state === 'expired').map((it) => it.requestId);
    const anyMovedOn = remains.interactions.some(
      (it) => it.state === 'pending' && expired.includes(it.requestId),
    );
    const agentTurns = stored.agents.map(({ agent }) => agent.turn?.runId);
    for (const { run } of stored.runs.filter(({ run }) => !hasEnded(run))) {
      const before = remains.runs.find((it) => it.run.runId === run.runId)?.run;
      if (!before && anyMovedOn && agentTurns.includes(run.runId)) continue;
      const steps = remains.workflows.find(({ id }) => id === run.runId)?.workflow.steps ?? [];
      const runIds = [run.runId, ...steps.map(({ turn }) => turn?.runId)];
      if (!remains.interactions.some(({ runId, state }) => runIds.includes(runId) && state === 'pending'))
        yield `a Run is still ${JSON.stringify(run.state)}. As it was left: ${JSON.stringify(before ?? null)}`;
    }
    for (const { input } of stored.inputs)
      if (input.state === 'queued' && !input.parked) yield `${input.inputId} is not parked`;
  },
});

/** Throws, naming each invariant that is broken. */
export async function checkInvariants(homeDir: string, evidence: Evidence, justStartedOn?: Stored) {
  const left = evidence.soFar();
  const stored = await readStored(homeDir);
  const facts = { left, stored, happened: evidence.soFar() };
  const broken = Object.entries({ ...always, ...(justStartedOn && afterStartOn(justStartedOn)) }).flatMap(
    ([name, breaches]) => [...breaches(facts)].slice(0, 3).map((breach) => `${name}: ${breach}`),
  );
  if (broken.length > 0) throw new Error(`Broken invariants:\n${broken.join('\n')}`);
  return stored;
}
