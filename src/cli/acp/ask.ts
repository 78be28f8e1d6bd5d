import type * as acp from '@agentclientprotocol/sdk';
import { methods } from '@agentclientprotocol/sdk';
import {
  answerTo,
  askInTurn,
  type Choice,
  declineLabel,
  filesShown,
  inputShown,
  permissionPrompt,
  questionPrompt,
} from '../../client/prompts.ts';
import type {
  Decision,
  Interaction,
  InteractionResponse,
  PermissionOptions,
  Question,
} from '../../contract/interaction.ts';
import { diffsOf, prose, verbatim } from './tool-call.ts';

export interface EditorPrompting {
  editor: acp.AgentContext;
  hasForms: boolean;
  /** Aborts once no answer is needed, which takes the request back. */
  signal: AbortSignal;
  notify(text: string): void;
}

/** The card that a request is shown on. */
type Card = Pick<acp.RequestPermissionRequest, 'sessionId' | 'toolCall'>;

type EditorChoice<Value> = Choice<Value> & { kind: acp.PermissionOptionKind };

/** Puts an Interaction to the person in the editor. Gives nothing where they stopped the turn instead. */
export async function askEditor(
  interaction: Interaction,
  asker: EditorPrompting,
): Promise<InteractionResponse | undefined> {
  const { sessionId, requestId, toolCallId = requestId, agent } = interaction;
  if (interaction.kind === 'question')
    return askQuestions({ sessionId, toolCall: { toolCallId } }, interaction.options.questions, asker);

  const { options } = interaction;
  const { title, allow, grants, reject } = permissionPrompt(options);
  // A call that has begun keeps its own title and output, so a question about it gets a card of its own.
  const isOnCall = options.subject === 'tool_call' || options.subject === 'plan';
  const toolCall: acp.ToolCallUpdate = { ...callOf(options), toolCallId: isOnCall ? toolCallId : requestId };
  // An agent's call is in its own transcript, so the editor has no title for it.
  if (agent) toolCall.title = `${agent.actorPath} asks: ${isOnCall ? options.toolName : title}`;
  else if (!isOnCall) toolCall.title = title;
  const choices: EditorChoice<Decision>[] = [
    { ...allow, kind: 'allow_once' },
    ...grants.flatMap((grant) => grant.choices).map((it) => ({ ...it, kind: 'allow_always' as const })),
    { ...reject, kind: 'reject_once' },
  ];
  const decision = await choose({ sessionId, toolCall }, choices, asker);
  return decision && { kind: 'permission', decision };
}

/** By a form where the editor has forms, and else as one permission request each. */
export async function askQuestions(
  { sessionId, toolCall }: Card,
  questions: Question[],
  asker: EditorPrompting,
): Promise<InteractionResponse | undefined> {
  if (asker.hasForms) return askByForm(sessionId, questions, asker);
  if (questions.some(({ choices }) => !choices?.length)) {
    const asked = questions.map(({ question }) => question).join('\n');
    asker.notify(`This editor has no form for a question. Answer in your next message:\n${asked}`);
    return { kind: 'cancel' };
  }
  let isStopped = false;
  const response = await askInTurn(questions, async (question) => {
    const choices: EditorChoice<string | null>[] = [
      ...questionPrompt(question).choices.map((it) => ({ ...it, kind: 'allow_once' as const })),
      { value: null, label: declineLabel, kind: 'reject_once' },
    ];
    const answer = await choose(
      { sessionId, toolCall: { ...toolCall, title: question.question } },
      choices,
      asker,
    );
    isStopped = answer === undefined;
    return typeof answer === 'string' ? [answer] : undefined;
  });
  return isStopped ? undefined : response;
}

async function choose<Value>(
  card: Card,
  choices: EditorChoice<Value>[],
  { editor, signal }: EditorPrompting,
): Promise<Value | undefined> {
  const options = choices.map(({ label, kind }, at) => ({ optionId: String(at), name: label, kind }));
  const request: acp.RequestPermissionRequest = { ...card, options };
  const { outcome } = await editor.request(methods.client.session.requestPermission, request, {
    cancellationSignal: signal,
  });
  if (outcome.outcome !== 'selected') return undefined;
  return choices[options.findIndex(({ optionId }) => optionId === outcome.optionId)]?.value;
}

async function askByForm(
  sessionId: string,
  questions: Question[],
  asker: EditorPrompting,
): Promise<InteractionResponse> {
  const properties = Object.fromEntries(questions.map((question, at) => [`q${at}`, fieldOf(question)]));
  const required = Object.keys(properties).filter((_, at) => !questions[at]?.optional);
  const reply = await asker.editor.request(
    methods.client.elicitation.create,
    {
      sessionId,
      mode: 'form',
      message: 'Troupe asks:',
      requestedSchema: { type: 'object', properties, required },
    },
    { cancellationSignal: asker.signal },
  );
  if (reply.action !== 'accept') return { kind: 'cancel' };
  const content = (reply.content ?? {}) as Record<string, unknown>;
  const answers = questions.map((question, at) =>
    answerTo(question, [content[`q${at}`] ?? []].flat().map(String)),
  );
  return { kind: 'question', answers };
}

function fieldOf({ question: title, choices, multiple }: Question): acp.ElicitationPropertySchema {
  if (!choices?.length) return { type: 'string', title };
  return multiple
    ? { type: 'array', title, items: { type: 'string', enum: choices } }
    : { type: 'string', title, enum: choices };
}

/** All that would be allowed, never shortened. */
function callOf(options: PermissionOptions): Partial<acp.ToolCallUpdate> {
  const { input, reason, path, diff, plan } = options;
  if (plan !== undefined) return { content: [prose(plan)] };
  // As text, since an editor would take a diff for the file's own lines.
  const files = filesShown(options).map((it) => verbatim(`${it.path}\n${it.diff}`.trimEnd()));
  if (files.length > 0) return { rawInput: input, content: [verbatim(reason), ...files] };
  return {
    rawInput: input,
    content: [verbatim(reason), ...(diff && path ? diffsOf(path, diff) : [verbatim(inputShown(options))])],
  };
}
