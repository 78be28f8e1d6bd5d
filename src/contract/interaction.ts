import { z } from 'zod';
import { id, time } from './common.ts';

/** What an answer may allow beyond this one call. */
export const grantSuggestion = z.object({
  id,
  /**
   * A command prefix, a folder to read, a folder to edit, a site, a whole tool, a path that may be lost for good,
   * a port of this machine, a secret variable, or a command prefix that may leave the sandbox.
   */
  kind: z.enum(['command', 'read', 'edit', 'site', 'tool', 'unkept', 'port', 'variable', 'unsandboxed']),
  value: z.string(),
  label: z.string(),
});
export type GrantSuggestion = z.infer<typeof grantSuggestion>;

/** An accepted suggestion. It holds in its Project, or, with a `sessionId`, in that Session alone. */
export const grant = grantSuggestion.extend({ projectId: id, sessionId: id.optional(), createdAt: time });
export type Grant = z.infer<typeof grant>;

const permissionFields = z.object({
  /** The tool that is called. Where there is none: `trust_project`, `start_mcp_servers`, `keep_changes` or `workflow_step`. */
  toolName: z.string(),
  /** The call's whole input. */
  input: z.unknown(),
  /** Why the Host asks. */
  reason: z.string(),
  /** The real target of a file tool. */
  path: z.string().optional(),
  diff: z.string().optional(),
  plan: z.string().optional(),
  /** A rule or a broken file asks, so no mode or grant would let the call run. */
  inEveryMode: z.boolean().optional(),
  grantSuggestions: z.array(grantSuggestion),
});

/** `subject` says what is asked about. Any tool may have any name, so `toolName` can't tell. */
const permissionOptions = z.discriminatedUnion('subject', [
  permissionFields.extend({
    /**
     * A call that waits to begin; a connection by a command that is running, and goes on whatever the answer;
     * whether a Project's own config counts; the `plan` whose approval ends plan mode; or whether to start
     * the MCP servers of other agents' files.
     */
    subject: z.enum(['tool_call', 'connection', 'trust', 'plan', 'mcp_servers']),
  }),
  permissionFields.extend({
    /** Whether to keep what a command changed in files that another program will run. */
    subject: z.literal('keep_changes'),
    input: z.object({ paths: z.array(z.string()) }),
  }),
  permissionFields.extend({
    /** Whether a workflow's step may start. `prompt` is all that its agent would be told. */
    subject: z.literal('workflow_step'),
    input: z.object({
      workflow: z.string(),
      step: z.string(),
      tools: z.array(z.string()).optional(),
      prompt: z.string(),
    }),
  }),
]);
export type PermissionOptions = z.infer<typeof permissionOptions>;

export const question = z.object({
  question: z.string().min(1),
  choices: z.array(z.string()).optional(),
  multiple: z.boolean().optional(),
  /** What the model goes on with if the question expires. */
  defaultAnswer: z.string().optional(),
});
const askedQuestion = question.extend({
  /** It may be skipped, with an empty answer. */
  optional: z.boolean().optional(),
});
export type Question = z.infer<typeof askedQuestion>;

export const interactionResponse = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('permission'),
    decision: z.discriminatedUnion('type', [
      z.object({
        type: z.literal('allow_once'),
        /** For a plan alone: the model reads it with the approval. */
        note: z.string().optional(),
      }),
      z.object({ type: z.enum(['allow_session', 'allow_always']), suggestionId: id }),
      z.object({ type: z.literal('reject'), reason: z.string().optional() }),
    ]),
  }),
  /** One answer for each question, in order: a list where it allows `multiple`. */
  z.object({ kind: z.literal('question'), answers: z.array(z.union([z.string(), z.array(z.string())])) }),
  z.object({ kind: z.literal('cancel') }),
]);
export type InteractionResponse = z.infer<typeof interactionResponse>;
export type Decision = Extract<InteractionResponse, { kind: 'permission' }>['decision'];

/** A rejection whose reason starts so is a program's, and is not told as the user's. */
export const nobodyThere = 'Nobody is there to ask.';

const common = {
  requestId: id,
  sessionId: id,
  runId: id,
  /** Set where one of the Session's agents asks. `runId` and `toolCallId` are then that agent's. */
  agent: z.object({ sessionId: id, actorPath: z.string() }).optional(),
  /** The tool call that waits for it, which is also an item's id. */
  toolCallId: id.optional(),
  createdAt: time,
  /** `null` where it never expires. */
  expiresAt: time.nullable(),
  /** `abandoned` means that its Run no longer needs the answer. */
  state: z.enum(['pending', 'answered', 'cancelled', 'expired', 'abandoned']),
  response: interactionResponse.optional(),
};

export const interaction = z.discriminatedUnion('kind', [
  z.object({ ...common, kind: z.literal('permission'), options: permissionOptions }),
  z.object({
    ...common,
    kind: z.literal('question'),
    options: z.object({ questions: z.array(askedQuestion) }),
  }),
]);
export type Interaction = z.infer<typeof interaction>;

/** What is asked, without who asks or when. */
export type Prompt =
  | { kind: 'permission'; options: PermissionOptions }
  | { kind: 'question'; options: { questions: Question[] } };
