import { z } from 'zod';
import { id } from '../common.ts';
import { workflow, workflowArgs, workflowDefinition, workflowName, workflowSummary } from '../workflow.ts';
import { accepted, bound, ofRun, presence, read, write } from './declare.ts';

const started = z.object({ runId: id });

export const workflowMethods = {
  'workflows.start': {
    ...write({
      doc: 'Starts a workflow, from a `definition` or by the `name` of a file, as a Run. Idempotent by `requestId`.',
      lock: 'session',
      params: {
        sessionId: id,
        requestId: id,
        definition: workflowDefinition.optional(),
        name: workflowName.optional(),
        args: z.union([z.string(), workflowArgs]).optional(),
        ...presence,
        ...bound,
      },
      result: started,
    }),
    executes: 'workflow' as const,
  },
  'workflows.get': read({
    doc: "A workflow with its definition, and each step's state and output.",
    ...ofRun,
    result: workflow,
  }),
  'workflows.list': read({
    doc: "A Session's workflows, oldest first, each as of its latest Run.",
    lock: 'session',
    params: { sessionId: id },
    result: z.object({ workflows: z.array(workflowSummary) }),
  }),
  'workflows.pause': write({
    doc: 'Starts no further step. Those at work go on.',
    ownLock: "The Session that the Run's row names.",
    ...ofRun,
    result: accepted,
  }),
  'workflows.resume': {
    ...write({
      doc: 'Ends a pause, or carries on from an ended workflow in a new Run, without its completed steps. An `unknown` step runs again only with `rerunUnknown`. A repeat gives the same Run.',
      ownLock: "The Session that the Run's row names.",
      args: ofRun.args,
      params: { runId: id, sessionId: id.optional(), rerunUnknown: z.boolean().optional(), ...bound },
      result: started,
    }),
    executes: 'workflow' as const,
  },
  'workflows.stop': write({
    doc: 'Asks a workflow and its steps to stop. `accepted` is not the end.',
    ownLock: "The Session that the Run's row names.",
    ...ofRun,
    result: accepted,
  }),
  'catalog.workflows': read({
    doc: "A Project's workflow files, and what is wrong with those that are broken.",
    params: { projectId: id },
    result: z.object({
      workflows: z.array(
        z.object({
          name: z.string(),
          path: z.string(),
          description: z.string().optional(),
          stepIds: z.array(z.string()),
          /** The args that it takes by name, each with the start of its default, as text. */
          args: z.array(z.object({ name: z.string(), default: z.string().optional() })),
          /** The args that its prompts name, and that have no default. */
          requiredArgs: z.array(z.string()),
          /** A prompt has `$ARGUMENTS`. Beside named args, give its text as the arg `arguments`. */
          takesText: z.boolean(),
        }),
      ),
      issues: z.array(z.object({ path: z.string(), message: z.string() })),
    }),
  }),
};
