import { memo, type ReactNode, useCallback, useMemo, useState } from 'react';
import { newId } from '../../../client/new-id.ts';
import type { Agent, Workflow, WorkflowSummary } from '../../../contract/index.ts';
import { faultText, Unread } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import type { PanelProps } from '../panels/props.ts';
import { Fold } from '../text/fold.tsx';
import { RequestForm } from './request-form.tsx';
import { State } from './state.tsx';
import { stateOf } from './use-agents.ts';
import { WorkflowStepRow } from './workflow-step.tsx';

type Props = Pick<PanelProps, 'subject'> & { agent: Agent; isNewest: boolean };

export const WorkflowCard = memo(({ agent, isNewest, subject }: Props): ReactNode => {
  const isWanted = subject?.actorPath === agent.actorPath;
  const startsOpen = (subject ? isWanted : isNewest) || agent.status !== 'idle';
  // Each request to show one overrules what was folded by hand.
  const key = useMemo(newId, [subject]);
  const reveal = useCallback(
    (card: HTMLElement | null) => void (isWanted && card?.scrollIntoView({ block: 'nearest' })),
    [isWanted, key],
  );
  const summary = agent.workflow as WorkflowSummary;
  const done = summary.steps.filter(({ state }) => state === 'completed').length;
  const name = agent.actorPath.split('/').at(-1);
  const head = (
    <>
      <b>{name}</b>
      <span className="clipped hint">
        {done} of {summary.steps.length} done
      </span>
      <State state={stateOf(agent)} />
    </>
  );
  return (
    <section aria-label={`Workflow ${name}`} ref={reveal}>
      <Fold key={key} className="workflow" summary={head} startsOpen={startsOpen}>
        <Details summary={summary} />
      </Fold>
    </section>
  );
});

function Details({ summary }: { summary: WorkflowSummary }): ReactNode {
  const { client } = usePane();
  const { value, error } = useRead(useCallback(() => client.workflows.get(summary.runId), [client, summary]));
  if (!value) return <Unread error={error} />;
  return (
    <>
      <ol>
        {value.steps.map((step) => (
          <WorkflowStepRow key={step.id} workflow={value} step={step} />
        ))}
      </ol>
      {/* A step's own fault is with the step. */}
      {value.error && value.error.kind !== 'step' && (
        <p className="verbatim work-fault">{faultText(value.error.message)}</p>
      )}
      {value.state !== 'completed' && value.state !== 'stopping' && <Controls workflow={value} />}
    </>
  );
}

function Controls({ workflow: { runId, state, steps } }: { workflow: Workflow }): ReactNode {
  const { workflows } = usePane().client;
  const [isAsking, setAsking] = useState(false);
  const unknown = steps.filter((step) => step.state === 'unknown').map(({ id }) => id);
  if (state === 'running' || state === 'paused')
    return (
      <footer>
        <span className="hint">{state === 'paused' && 'No step starts. Those at work go on.'}</span>
        <ActionButton action={() => workflows[state === 'paused' ? 'resume' : 'pause'](runId)}>
          {state === 'paused' ? 'Resume' : 'Pause'}
        </ActionButton>
        <ActionButton action={() => workflows.stop(runId)}>Stop</ActionButton>
      </footer>
    );
  return (
    <footer>
      <span className="hint">Completed steps will not run again.</span>
      <ActionButton action={async () => (unknown.length > 0 ? setAsking(true) : workflows.resume(runId))}>
        {unknown.length > 0 ? 'Resume…' : 'Resume'}
      </ActionButton>
      {isAsking && (
        <RequestForm
          title="Run these steps again?"
          verb="Run again"
          request={() => workflows.resume(runId, { rerunUnknown: true })}
          onClose={() => setAsking(false)}
        >
          <p>
            These were at work, and their ends were not seen: <b>{unknown.join(', ')}</b>.
          </p>
          <p>
            Each may have done all, part or none of its work. Look at its transcript and at the Changes first,
            since it will start afresh.
          </p>
        </RequestForm>
      )}
    </footer>
  );
}
