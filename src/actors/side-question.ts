// A question about the conversation that is no part of it. Only its requests are stored, for their cost.
import { randomUUID } from 'node:crypto';
import { type ModelMessage, type ModelOutcome, type ModelRequest, textOf } from '../contract/model.ts';
import { windowOf } from '../providers/catalog.ts';
import { estimateTokens } from '../providers/estimate.ts';
import type { Authority } from './authority.ts';
import { asLastSent } from './run/prepare.ts';
import { Requests } from './run/requests.ts';
import { learnRoute } from './run/route.ts';
import { conversationOf } from './run/summary-request.ts';
import type { SessionActor } from './session.ts';

const brief =
  "The user has a side question. Answer it briefly, from what you already know of this conversation, and say so if that is not enough. Call no tool, and don't go on with the work. A call that has no result may still be running.";
const system = 'You are a coding agent. The conversation that you are given is your own, with the user.';
/** The shares of the window that the history may take: as it was sent, and retold as text. */
const [sentShare, retoldShare] = [0.9, 0.6];

export async function askAside(
  session: SessionActor,
  authority: Authority,
  question: string,
  signal: AbortSignal,
): Promise<ModelOutcome> {
  const { run } = session;
  // While a turn works, the question is paid from that turn's budget.
  const requests = new Requests(session, run?.runId ?? randomUUID());
  const route = await learnRoute({ session, authority, choice: run?.choice }, 0, signal);
  const send = (request: Omit<ModelRequest, 'purpose'>): Promise<ModelOutcome> =>
    requests.send({ route, request: { ...request, purpose: 'side_question' }, authority, signal });
  const asking = (before: string): ModelMessage => ({
    role: 'user',
    text: `${before}[A note from Troupe, not from the user]\n${brief}\n\n${question}`.toWellFormed(),
  });

  // The tools stay listed, since they are part of what the provider has cached. No call is ever run.
  const sent = await asLastSent(session, route, signal);
  const cached = sent && { ...sent, messages: [...sent.messages, asking('')] };
  if (cached && tokensOf(cached) + session.journal.row.estimateShortfall < windowOf(route) * sentShare) {
    const outcome = await send(cached);
    const isSettled =
      'parts' in outcome
        ? textOf(outcome.parts).trim() && outcome.parts.every(({ type }) => type !== 'tool')
        : outcome.failure.kind !== 'context_overflow';
    if (isSettled) return outcome;
  }

  // As text, since providers refuse a history with calls where no tool is listed.
  const conversation = conversationOf(await session.transcript.entries(), windowOf(route) * retoldShare);
  return send({
    sessionId: session.id,
    model: route.model,
    effort: session.settings.current().effort,
    system,
    messages: [asking(`<conversation>\n${conversation}\n</conversation>\n\n`)],
    tools: [],
  });
}

function tokensOf(request: ModelRequest): number {
  const { system, tools, messages } = estimateTokens(request);
  return system + tools + messages;
}
