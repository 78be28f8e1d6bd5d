import { type ComponentType, memo, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { onDemand } from '../../ui/on-demand.tsx';
import { usePane } from '../pane.ts';
import { Branches } from './branches.tsx';
import { ContextGauge, ContextPanel } from './context.tsx';
import type { PanelProps } from './props.ts';

interface Panel {
  title: string;
  Body: ComponentType<PanelProps>;
  /** Follows the title on its button. */
  Badge?: ComponentType<PanelProps>;
  /** It takes the conversation's place, above the status line and the prompts. */
  isWide?: boolean;
}

function count(atWork: number): ReactNode {
  return (
    atWork > 0 && (
      <span className="tag at-work" title="At work">
        {atWork}
      </span>
    )
  );
}

/** Each has a button by the status line, and opens beside the conversation. */
const panels: Panel[] = [
  {
    title: 'Agents',
    Body: onDemand(() => import('../agents/agents.tsx')),
    Badge: ({ agentsAtWork }) => count(agentsAtWork),
  },
  {
    title: 'Workflows',
    Body: onDemand(() => import('../agents/workflows.tsx')),
    Badge: ({ workflowsAtWork }) => count(workflowsAtWork),
  },
  { title: 'Branches', Body: Branches },
  { title: 'Changes', Body: onDemand(() => import('../changes/changes.tsx')), isWide: true },
  { title: 'Context', Body: ContextPanel, Badge: ContextGauge },
];

type Props = PanelProps & { open?: string };

export const PanelButtons = memo(({ open, ...props }: Props): ReactNode => {
  const { openPanel } = usePane();
  return (
    <div className="panel-buttons">
      {panels.map(({ title, Badge }) => (
        <button
          key={title}
          type="button"
          className="quiet"
          aria-expanded={open === title}
          onClick={() => openPanel(open === title ? undefined : title)}
        >
          {title}
          {Badge && <Badge {...props} />}
        </button>
      ))}
    </div>
  );
});

const focus = (button: HTMLElement | null): void => button?.focus();

export const SidePanel = memo(({ open, ...props }: Props): ReactNode => {
  const { openPanel, focusEditor } = usePane();
  const panel = panels.find(({ title }) => title === open);
  if (!panel) return null;
  function close(): void {
    // On a small screen the editor is back only once the panel has gone.
    flushSync(() => openPanel());
    focusEditor();
  }
  return (
    <aside
      className={panel.isWide ? 'side-panel wide-panel' : 'side-panel'}
      aria-label={panel.title}
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <header>
        <h2>{panel.title}</h2>
        <button ref={focus} type="button" className="quiet" aria-label="Close panel" onClick={close}>
          ✕
        </button>
      </header>
      <div className="side-panel-body">
        <panel.Body {...props} />
      </div>
    </aside>
  );
});
