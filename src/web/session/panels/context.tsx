import { Fragment, type ReactNode, useCallback, useState } from 'react';
import { tokenTables } from '../../../client/token-use.ts';
import { describeCost, shortCost } from '../../../contract/cost.ts';
import type { Statistics } from '../../../contract/index.ts';
import { Unread } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { shortNumber } from '../text/visible.ts';
import type { PanelProps } from './props.ts';

function useStatistics(step: string): ReturnType<typeof useRead<Statistics>> {
  const { client, sessionId } = usePane();
  return useRead(useCallback(() => client.statistics.read(sessionId), [client, sessionId, step]));
}

function Meter({ pressure }: { pressure: number }): ReactNode {
  return <meter aria-label="Share of the window in use" value={pressure} low={0.7} high={0.9} optimum={0} />;
}

export function ContextGauge({ step }: PanelProps): ReactNode {
  const { value } = useStatistics(step);
  const context = value?.contexts[0];
  if (!value || !context) return null;
  const spent = shortCost(value.cost);
  return (
    <>
      <Meter pressure={context.pressure} />
      <span>{Math.round(context.pressure * 100)}%</span>
      {spent && <span title={`Estimated cost: ${describeCost(value.cost)}`}>· {spent}</span>}
    </>
  );
}

export function ContextPanel({ step, isBusy }: PanelProps): ReactNode {
  const { client, sessionId } = usePane();
  const { value, error } = useStatistics(step);
  const [instructions, setInstructions] = useState('');
  const [outcome, setOutcome] = useState('');
  if (!value) return <Unread error={error} />;
  const { usage, requestCount, issues } = value;
  const context = value.contexts[0];

  async function compact(): Promise<void> {
    setOutcome('');
    const done = await client.sessions.compact(sessionId, { instructions: instructions.trim() || undefined });
    setOutcome(
      done.compacted
        ? `Compacted from ${shortNumber(done.tokensBefore)} to ${shortNumber(done.tokensAfter)} tokens.`
        : 'A summary would be no shorter, so nothing changed.',
    );
  }

  return (
    <div className="context">
      {context ? (
        <>
          <p>
            <b>
              {context.estimated && 'About '}
              {shortNumber(context.tokens)}
            </b>{' '}
            of {shortNumber(context.window)} tokens
          </p>
          <Meter pressure={context.pressure} />
          <h3>Estimated shares</h3>
          <Figures
            figures={{
              'System prompt': context.breakdown.system,
              Tools: context.breakdown.tools,
              Messages: context.breakdown.messages,
            }}
          />
        </>
      ) : (
        <p>The model has not been asked anything yet.</p>
      )}
      <h3>Usage in this Session</h3>
      <Figures
        figures={{
          Requests: requestCount,
          'Input tokens': usage.input,
          '… read from the cache': usage.cacheRead,
          'Output tokens': usage.output,
          '… spent on reasoning': usage.thought,
        }}
      />
      <h3>Estimated cost</h3>
      <p>{describeCost(value.cost)}</p>
      {issues.length > 0 && <p className="hint">{issues.join(' ')}</p>}
      <TokenUse step={step} />
      <h3>Compact</h3>
      <p className="hint">
        The model gets a summary in place of the older messages. The history stays whole.
      </p>
      <input
        aria-label="What the summary should keep"
        placeholder="What the summary should keep (optional)"
        value={instructions}
        onChange={({ target }) => setInstructions(target.value)}
      />
      <ActionButton disabled={isBusy || !context} action={compact}>
        Compact now
      </ActionButton>
      <p role="status">{outcome}</p>
    </div>
  );
}

function TokenUse({ step }: Pick<PanelProps, 'step'>): ReactNode {
  const { client, sessionId } = usePane();
  const { value, error } = useRead(
    useCallback(() => client.statistics.readTokens(sessionId), [client, sessionId, step]),
  );
  if (!value) return error && <Unread error={error} />;
  return tokenTables(value).map(({ title, rows }) => (
    <Fragment key={title}>
      <h3>{title}</h3>
      <Rows rows={rows} />
    </Fragment>
  ));
}

function Figures({ figures }: { figures: Record<string, number> }): ReactNode {
  return <Rows rows={Object.entries(figures).map(([name, figure]) => [name, figure.toLocaleString('en')])} />;
}

function Rows({ rows }: { rows: [string, string][] }): ReactNode {
  return (
    <dl>
      {rows.map(([name, figure], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
