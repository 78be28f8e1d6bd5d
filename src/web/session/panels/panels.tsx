import { type ComponentType, memo, type ReactNode } from 'react';
import { Changes } from './changes.tsx';
import { ContextGauge, ContextPanel } from './context.tsx';
import type { PanelProps } from './props.ts';

interface Panel {
  title: string;
  Body: ComponentType<PanelProps>;
  /** Follows the title on its button. */
  Badge?: ComponentType<PanelProps>;
}

/** Each has a button by the status line, and opens beside the conversation. */
const panels: Panel[] = [
  { title: 'Changes', Body: Changes },
  { title: 'Context', Body: ContextPanel, Badge: ContextGauge },
];

type Props = PanelProps & { open?: string; onOpen(title: string | undefined): void };

export const PanelButtons = memo(
  ({ open, onOpen, ...props }: Props): ReactNode => (
    <div className="panel-buttons">
      {panels.map(({ title, Badge }) => (
        <button
          key={title}
          type="button"
          className="quiet"
          aria-expanded={open === title}
          onClick={() => onOpen(open === title ? undefined : title)}
        >
          {title}
          {Badge && <Badge {...props} />}
        </button>
      ))}
    </div>
  ),
);

const focus = (button: HTMLElement | null): void => button?.focus();

export const SidePanel = memo(({ open, onOpen, ...props }: Props): ReactNode => {
  const panel = panels.find(({ title }) => title === open);
  if (!panel) return null;
  return (
    <aside
      className="side-panel"
      aria-label={panel.title}
      onKeyDown={({ key }) => key === 'Escape' && onOpen(undefined)}
    >
      <header>
        <h2>{panel.title}</h2>
        <button
          ref={focus}
          type="button"
          className="quiet"
          aria-label="Close panel"
          onClick={() => onOpen(undefined)}
        >
          ✕
        </button>
      </header>
      <div className="side-panel-body">
        <panel.Body {...props} />
      </div>
    </aside>
  );
});
