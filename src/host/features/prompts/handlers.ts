import type { ExecutionKind } from '../../../contract/authorization.ts';
import { TroupeError } from '../../../contract/errors.ts';
import type { InputReceipt } from '../../../contract/input.ts';
import type { ValidParams } from '../../../contract/methods/table.ts';
import type { Project } from '../../../contract/session.ts';
import { type HandlerContext, handle, storedProject, storedSession } from '../../handlers/handler.ts';
import { checkTextSize, fingerprintOf } from '../../handlers/input-content.ts';
import { submit } from '../../handlers/submit.ts';
import type { Invocation } from './prompts.ts';
import { leanReview, review } from './reviews.ts';

export const promptHandlers = handle({
  'catalog.skills': async ({ projectId }, { host }) =>
    host.features.prompts.listSkills(await storedProject(host, projectId)),

  'catalog.commands': async ({ projectId }, { host }) =>
    host.features.prompts.listCommands(await storedProject(host, projectId)),

  'commands.execute': (params, call) =>
    execute(call, 'command', params.name, params, (project) =>
      call.host.features.prompts.require(project, params.name, params.args),
    ),

  async 'commands.readPrompt'({ projectId, sessionId, name, args }, { host, client }) {
    const id = projectId ?? (sessionId && (await storedSession(host, sessionId)).session.projectId);
    if (!id) throw new TroupeError('invalid_params', 'Give a `projectId` or a `sessionId`.');
    const found = await host.features.prompts.require(await storedProject(host, id), name, args);
    if ('expand' in found) return { text: found.expand(client.greeting?.env, sessionId).text };
    throw new TroupeError(
      'invalid_params',
      `/${name} is no prompt file, so it has no text until it runs. Use commands.execute.`,
    );
  },

  'review.start': (params, call) =>
    execute(call, 'review', review.name, params, (project) =>
      call.host.features.prompts.invoke(review, project, params.args),
    ),

  'agents.reviewLean': (params, call) =>
    execute(call, 'agents_lean', leanReview.name, params, (project) =>
      call.host.features.prompts.invoke(leanReview, project, params.args),
    ),
});

/** People see the line that they would have typed. */
function execute(
  call: HandlerContext,
  kind: ExecutionKind,
  name: string,
  { sessionId, inputId, args, binding }: ValidParams<'review.start'>,
  find: (project: Project) => Promise<Invocation> | Invocation,
): Promise<InputReceipt> {
  const text = `/${name} ${args.trim()}`.trimEnd();
  checkTextSize(text);
  const fingerprint = fingerprintOf(kind, text);
  return submit(call, kind, { sessionId, inputId, text, delivery: 'after_run', binding, fingerprint }, find);
}
