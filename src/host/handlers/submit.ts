import { presenceOf } from '../../actors/authority.ts';
import { type InputOffer, offer } from '../../actors/offer.ts';
import type { SessionActor } from '../../actors/session.ts';
import type { Binding, ExecutionKind } from '../../contract/authorization.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { InputReceipt } from '../../contract/input.ts';
import { extended } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { Project } from '../../contract/session.ts';
import type { Terms } from '../../contract/terms.ts';
import { projectDirOf } from '../../contract/worktree.ts';
import type { InputRow } from '../../store/rows.ts';
import { requireFolder } from '../../tools/project-folder.ts';
import type { Invocation } from '../features/prompts/prompts.ts';
import type { HandlerContext } from './handler.ts';
import { checkTextSize, identifyImages, reusedId } from './input-content.ts';
import { checkTerms } from './terms.ts';

type Submission = InputOffer & { sessionId: string; fingerprint: string; binding?: Binding };

/** Stores an Input, once for its id. `find` gives the skill or command that it names, if any. */
export async function submit(
  { host, client }: HandlerContext,
  kind: ExecutionKind,
  submission: Submission,
  find: (project: Project) => Promise<Invocation | undefined> | Invocation,
): Promise<InputReceipt> {
  const { sessionId, inputId, binding } = submission;
  let { attachments = [] } = submission;
  let terms: Terms | undefined;
  const store = (session: SessionActor, expansion?: InputOffer['expansion']): InputReceipt => {
    if (expansion) checkExpansion(expansion.text);
    const length = submission.text.length + (expansion?.text.length ?? 0);
    if (session.queue.length + length > limits.leastSessionLength) host.sessions.cache.makeRoom(length);
    const authority = extended(client.authorize(binding, kind), { ...presenceOf(submission), terms });
    return standingOf(offer(session, { ...submission, attachments, expansion }, authority));
  };

  const outcome = await host.sessions.use(sessionId, async (session) => {
    attachments = await identifyImages(attachments);
    const repeat = await repeatOf(session, submission);
    if (repeat) return repeat;
    requireFolder(projectDirOf(session.project));
    terms = await checkTerms(submission, projectDirOf(session.project), host.services);
    const found = await find(session.project);
    if (found && 'run' in found) return found;
    return store(session, found && { ...found.expand(client.greeting?.env, sessionId), isFromFile: true });
  });
  if (!('run' in outcome)) return outcome;

  // The Input names a command whose text comes from a handler, which may be slow. So only the Input is locked
  // meanwhile: the Session's lock would hold up a Stop.
  return host.locks.hold(`${sessionId}\n${inputId}`, async () => {
    const repeat = await host.sessions.use(sessionId, (session) => repeatOf(session, submission));
    if (repeat) return repeat;
    const { owner, env } = client.authorize(binding, kind);
    const text = await host.exits.clientTasks
      .run(owner, () => outcome.run({ sessionId, owner, env }))
      // If an Exit cut the handler off, the caller is told of the Exit and not of the handler's error.
      .finally(() => host.exits.requireStaying(owner));
    return host.sessions.use(
      sessionId,
      async (session) => (await repeatOf(session, submission)) ?? store(session, { text, isFromFile: false }),
    );
  });
}

function checkExpansion(text: string): void {
  checkTextSize(text);
  if (!/\S/.test(text))
    throw new TroupeError('invalid_params', 'That command gave no text. It may need arguments.');
}

async function repeatOf(
  session: SessionActor,
  { inputId, fingerprint }: Submission,
): Promise<InputReceipt | undefined> {
  const known = await session.queue.find(inputId);
  if (known && known.fingerprint !== fingerprint) throw reusedId(inputId);
  return known && standingOf(known);
}

export function standingOf({ input }: InputRow): InputReceipt {
  const { sessionId, inputId, delivery, state, parked, runId, entryId } = input;
  return { sessionId, inputId, delivery, state, parked, runId, entryId };
}
