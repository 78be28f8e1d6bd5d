import { randomUUID } from 'node:crypto';
import type { Workflow } from '../../../contract/workflow.ts';
import { argsOfLine } from '../../../contract/workflow-args.ts';
import type { App } from '../app.ts';
import { isActive, progressOf, workflowReport } from '../draw/agents.ts';
import { askText, keeping, leaveIt, offer, printIssues } from './menus.ts';

/** With a name and args, it starts that one. Without, it offers the Session's and the Project's. */
export async function workflows(app: App, line: string): Promise<void> {
  const { client, shown, projectId } = app;
  const [{ workflows: files, issues }, { workflows: begun }] = await Promise.all([
    client.catalog.workflows({ projectId }),
    client.workflows.list({ sessionId: shown.id }),
  ]);
  const startWith = (name: string, given: string): Promise<void> => {
    const required = files.find((file) => file.name === name)?.requiredArgs ?? [];
    return keeping(app, `/workflows ${name} ${given}`, start(app, name, given, required));
  };
  const [name] = line.split(/\s/);
  if (name) return startWith(name, line.slice(name.length).trim());

  printIssues(app, issues);
  if (files.length + begun.length === 0)
    return app.say('There are no workflows. Save one as .troupe/workflows/<name>.yaml.');
  await offer(app, 'Workflows', [
    ...begun.toReversed().map((workflow) => ({
      label: workflow.name,
      hint: progressOf(workflow),
      run: () => manageWorkflow(app, workflow.runId),
    })),
    ...files.map((file) => ({
      label: `+ Start ${file.name}`,
      hint: file.description ?? file.stepIds.join(', '),
      async run() {
        const given = await app.pick({
          title: `Start ${file.name}, or first type its args: name=value, or text`,
          choices: [{ value: '', label: 'Start', hint: file.stepIds.join(', ') }],
          typed: (text) => ({ value: text, label: `Start with: ${text}` }),
        });
        await startWith(file.name, given);
      },
    })),
  ]);
}

async function start(app: App, name: string, given: string, required: string[]): Promise<void> {
  let args = argsOfLine(given);
  if (typeof args === 'string' && required.length > 0) args = given ? { arguments: given } : {};
  if (typeof args !== 'string') {
    for (const arg of required) args[arg] ??= await askText(app, `${name} needs: ${arg}`);
  }
  await app.client.workflows.start({ sessionId: app.shown.id, requestId: randomUUID(), name, args });
  app.say(`Started ${name}. /workflows shows its steps, and pauses or stops it.`);
}

/** Prints its steps, and offers what its state allows. */
export async function manageWorkflow(app: App, runId: string): Promise<void> {
  const { workflows } = app.client;
  const workflow = await workflows.get(runId);
  const { name, state, steps } = workflow;
  app.print((width) => workflowReport(workflow, width));
  const ask = (verb: 'pause' | 'stop', said: string) => async () =>
    app.say(
      (await workflows[verb](runId)).accepted ? said : `${name} has moved on. Look again with /workflows.`,
    );
  await offer(app, name, [
    leaveIt,
    state === 'running' && {
      label: 'Pause',
      hint: 'steps at work go on',
      run: ask('pause', `Paused ${name}. No further step starts.`),
    },
    (state === 'paused' || (!isActive(workflow) && state !== 'completed')) && {
      label: 'Resume',
      hint: 'completed steps do not run again',
      run: () => resume(app, workflow),
    },
    isActive(workflow) && { label: 'Stop', run: ask('stop', `Asked ${name} to stop.`) },
    ...steps.map(
      ({ id, turn }) => turn && { label: `See the transcript of ${id}`, run: () => app.visitAgent(turn) },
    ),
  ]);
}

async function resume(app: App, workflow: Workflow): Promise<void> {
  const { runId, name, steps } = workflow;
  const carryOn = async (rerunUnknown?: boolean): Promise<void> => {
    await app.client.workflows.resume(runId, { rerunUnknown });
    app.say(`Resumed ${name}.`);
  };
  const unknown = steps.filter(({ state }) => state === 'unknown').map(({ id }) => id);
  if (unknown.length === 0 || isActive(workflow)) return carryOn();
  app.say(
    `These steps may have done all, part or none of their work: ${unknown.join(', ')}. Check the files first.`,
  );
  await offer(app, 'Run them again?', [leaveIt, { label: 'Run them again', run: () => carryOn(true) }]);
}
