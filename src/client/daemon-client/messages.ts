import { z } from 'zod';
import { type ErrorCode, TroupeError } from '../../contract/errors.ts';
import type { Delivery, InputReceipt } from '../../contract/input.ts';
import type { Run } from '../../contract/run.ts';
import type { Effort } from '../../contract/settings.ts';
import type { ClientCore } from '../core.ts';
import { newId } from '../new-id.ts';
import { createRemoteActors } from '../remote-actors.ts';

export type ContentBlock =
  { type: 'text'; text: string } | { type: 'image'; mediaType: string; data: string };
export type MessageContent = string | ContentBlock[];

export interface SessionMeta {
  title?: string;
  model?: string;
  /** The Session's `effort`. `none` is another word for `off`. */
  thinkingLevel?: Effort | 'none';
}

/** Only the names, which the Host never sees. It checks the values. */
export const sessionMeta = z
  .strictObject({ title: z.unknown(), model: z.unknown(), thinkingLevel: z.unknown() })
  .partial();

export function settingsIn({ model, thinkingLevel }: SessionMeta): { model?: string; effort?: Effort } {
  return { model, effort: thinkingLevel === 'none' ? 'off' : thinkingLevel };
}

/** Submits content as an Input, under a new id. */
export async function submit(
  { call }: ClientCore,
  intent: { sessionId: string; delivery: Delivery; targetRunId?: string },
  content: MessageContent,
): Promise<InputReceipt> {
  const input = { ...intent, inputId: newId() };
  try {
    return await call('inputs.submit', { ...input, ...partsOf(content) });
  } catch (error) {
    if (!(error instanceof TroupeError && error.code === 'outcome_unknown')) throw error;
    // The caller never saw the id, so asking by it falls to us.
    const { sessionId, inputId } = input;
    const accepted = await call('inputs.read', { sessionId, inputId }).catch(() => null);
    if (accepted) return accepted;
    throw new TroupeError(error.code, error.message, { sessionId, inputId });
  }
}

/** Waits for an Input to be delivered, and for its Run to complete. */
export async function answerTo(
  core: ClientCore,
  accepted: InputReceipt,
): Promise<{ userEventId: string; assistantEventId: string }> {
  const { runId, entryId: userEventId } =
    accepted.state === 'submitted' ? accepted : await deliveryOf(core, accepted);
  const run = await core.call('runs.await', { runId: runId as string });
  const assistantEventId = run.result?.entryId;
  if (run.phase !== 'completed' || !userEventId || !assistantEventId) throw unanswered(run);
  return { userEventId, assistantEventId };
}

function partsOf(content: MessageContent): {
  text: string;
  attachments?: { mediaType: string; data: string }[];
} {
  if (typeof content === 'string') return { text: content };
  if (!Array.isArray(content) || content.some((block) => block?.type !== 'text' && block?.type !== 'image')) {
    throw new TroupeError('invalid_params', 'A message is a string, or a list of "text" and "image" blocks.');
  }
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []));
  const images = content.filter((block) => block.type === 'image');
  const attachments = images.map(({ mediaType, data }) => ({ mediaType, data }));
  return { text: texts.join('\n'), ...(attachments.length > 0 && { attachments }) };
}

async function deliveryOf(
  core: ClientCore,
  { sessionId, inputId }: InputReceipt,
): Promise<{ runId?: string; entryId?: string }> {
  const input = await createRemoteActors(core).input(sessionId, inputId);
  await new Promise<void>((settled) => {
    const check = (): void => {
      if (!input.getSnapshot().matches({ queued: 'waiting' })) settled();
    };
    input.subscribe({ next: check, complete: settled });
    check();
  });
  input.close();
  const snapshot = input.getSnapshot();
  const details = { sessionId, inputId };
  if (snapshot.matches('submitted')) return snapshot.context;
  if (snapshot.matches({ queued: 'waiting' })) {
    throw new TroupeError('host_unavailable', 'The client left while the message was still queued.', details);
  }
  const fate = snapshot.matches('queued')
    ? 'is parked, since the turn before it did not complete'
    : 'was withdrawn';
  throw new TroupeError('conflict', `The message ${fate}. The model has not seen it.`, details);
}

function unanswered({ runId, phase, error }: Run): TroupeError {
  let code: ErrorCode = 'internal';
  if (phase === 'unknown') code = 'outcome_unknown';
  else if (phase === 'interrupted') code = 'conflict';
  else if (error?.kind === 'credential_unavailable') code = error.kind;
  const message = error?.message ?? `The turn ended as ${phase}, with no answer.`;
  return new TroupeError(code, message, {
    runId,
    phase,
    kind: error?.kind,
    ...(error?.detail && { detail: error.detail }),
  });
}
