import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { duration } from '../../contract/duration.ts';
import { type Span, spansOf, type Trace } from '../../contract/trace.ts';
import { moveFocus, showRow } from './rows.ts';
import { toneOf } from './tones.ts';
import { useNow } from './use-live.ts';

interface Props {
  trace: Trace;
  /** In a replay, how many transitions have happened. */
  step: number | undefined;
  /** Whether the Host is in reach, so that an open span is known to go on. */
  isCurrent: boolean;
  onChoose(span: Span): void;
}

const tones: Record<Span['kind'], string> = { request: 'accent', wait: 'warn', tool: 'ok' };

/** Where a Run's time went. */
export function Waterfall({ trace, step, isCurrent, onChoose }: Props): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const spans = useMemo(() => spansOf(trace), [trace]);
  const isOpen = spans.some(({ endedAt }) => endedAt === undefined);
  const now = useNow(isOpen && isCurrent, 250);
  const start = spans[0]?.startedAt ?? now;
  const length = spans.reduce((most, { endedAt = now }) => Math.max(most, endedAt - start), 1);
  const percent = (ms: number): string => `${Math.max(0, Math.min(100, (ms / length) * 100))}%`;
  const cursorAt = step === undefined ? undefined : trace.transitions[step - 1]?.at;
  const latest = Math.max(
    0,
    spans.findLastIndex((span) => step === undefined || span.step < step),
  );

  useEffect(() => showRow(list.current, latest), [latest]);

  return (
    <section className="inspector-list">
      <h3>
        Timeline <span>{spans.length > 0 && duration(length)}</span>
      </h3>
      <div ref={list} role="toolbar" aria-orientation="vertical" aria-label="Timeline" onKeyDown={moveFocus}>
        {spans.map((span, index) => {
          const { kind, label, outcome, startedAt, endedAt = now } = span;
          return (
            <button
              key={`${span.step} ${label}`}
              type="button"
              className="inspector-row inspector-span"
              tabIndex={index === latest ? 0 : -1}
              data-tone={outcome ? toneOf(outcome) : tones[kind]}
              data-kind={kind}
              data-future={(step !== undefined && span.step >= step) || undefined}
              title={outcome ? `${label} (${outcome})` : label}
              onClick={() => onChoose(span)}
            >
              <bdi className="inspector-label">{label}</bdi>{' '}
              {outcome && <span className="inspector-state">{outcome}</span>}{' '}
              <span className="inspector-track">
                <i
                  data-open={span.endedAt === undefined || undefined}
                  style={{ left: percent(startedAt - start), width: percent(endedAt - startedAt) }}
                />
                {cursorAt !== undefined && <b style={{ left: percent(cursorAt - start) }} />}
              </span>
              <span className="inspector-duration">{duration(endedAt - startedAt)}</span>
            </button>
          );
        })}
        {spans.length === 0 && <p className="inspector-empty">Requests, waits and tools will show here.</p>}
      </div>
    </section>
  );
}
