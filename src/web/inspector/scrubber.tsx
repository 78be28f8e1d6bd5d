import type { KeyboardEvent, ReactNode } from 'react';
import { duration } from '../../contract/duration.ts';
import type { Transition } from '../../contract/methods/inspection.ts';
import { regionsOf, titleOfMachine } from '../../contract/trace.ts';
import { eventName } from '../../machines/chart.ts';
import type { ReplayEvent } from './replay.ts';
import { leafOf } from './tones.ts';

interface Props {
  runId: string;
  transitions: Transition[];
  step: number;
  mode: 'live' | 'paused' | 'playing';
  send(event: ReplayEvent): void;
}

const icons = {
  back: 'M3 3h2v10H3zM13 3v10L6 8z',
  on: 'M11 3h2v10h-2zM3 3v10l7-5z',
  play: 'M4 2v12l10-6z',
  pause: 'M3.500 2.500h3v11h-3zM9.500 2.500h3v11h-3z',
};

/** Steps through a Run's transitions. */
export function Scrubber({ runId, transitions, step, mode, send }: Props): ReactNode {
  const last = transitions.length;
  const goTo = (to: number): void =>
    send({ type: 'step.chosen', runId, step: Math.max(1, Math.min(last, to)) });
  const toggle = (): void => send({ type: 'play.toggled', runId, last });
  const taken = transitions[step - 1];
  const words = taken ? inWords(taken) : '';

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === ' ') toggle();
    else if (event.key === 'l' && !event.ctrlKey && !event.metaKey) send({ type: 'live.chosen' });
    else return;
    event.preventDefault();
  }

  return (
    <div className="inspector-scrubber">
      <Key name="Step back" icon={icons.back} onClick={() => goTo(step - 1)} />
      <Key
        name={mode === 'playing' ? 'Pause' : 'Play'}
        icon={mode === 'playing' ? icons.pause : icons.play}
        onClick={toggle}
      />
      <Key name="Step on" icon={icons.on} onClick={() => goTo(step + 1)} />
      <input
        type="range"
        aria-label="Step"
        aria-valuetext={`${step} of ${last}. ${words}`}
        title="Arrows step, Space plays, L goes live"
        min={1}
        max={last}
        value={step}
        onChange={({ target }) => goTo(target.valueAsNumber)}
        onKeyDown={onKeyDown}
      />
      <button
        type="button"
        className="inspector-live"
        aria-pressed={mode === 'live'}
        onClick={() => send({ type: 'live.chosen' })}
      >
        {mode === 'live' ? 'Live' : 'Go live'}
      </button>
      <p className="inspector-step">
        <span className="inspector-label" title={words}>
          {words}
        </span>
        <span className="muted">
          {step}/{last} · +{duration((taken?.at ?? 0) - (transitions[0]?.at ?? 0))}
        </span>
      </p>
    </div>
  );
}

function Key({ name, icon, onClick }: { name: string; icon: string; onClick(): void }): ReactNode {
  return (
    <button type="button" className="quiet" aria-label={name} title={name} onClick={onClick}>
      <svg viewBox="0 0 16 16" width={14} height={14} aria-hidden="true">
        <path d={icon} fill="currentColor" />
      </svg>
    </button>
  );
}

function inWords({ machine, event, from, to }: Transition): string {
  const title = titleOfMachine(machine);
  if (from === '') return `${title} starts in ${leafOf(to)}`;
  const moves = regionsOf({ from, to })
    .filter((it) => it.from !== it.to)
    .map((it) => `${it.region} ${leafOf(it.from)} → ${leafOf(it.to)}`.trim());
  return `${title}: ${moves.join(', ') || `stays in ${leafOf(to)}`} (${eventName(event)})`;
}
