import { type ReactNode, useEffect, useRef } from 'react';
import type { ListedRun, TracedActor } from '../../contract/methods/inspection.ts';
import { type ActorNode, actorKey, flatten, titleOfMachine } from '../../contract/trace.ts';
import { leafOf, toneOf } from './machines.ts';
import { moveFocus, showRow } from './rows.ts';

interface Props {
  /** The Session, with the actors of the open Run. */
  tree: ActorNode;
  runs: ListedRun[];
  openRunId: string | undefined;
  chosen: TracedActor;
  /** In a replay, the actor that took the step. */
  moved: TracedActor | undefined;
  onChoose(actor: TracedActor): void;
  onShowOlder: (() => void) | undefined;
}

/** The Session and its Runs, newest first. One Run is open, with its Inputs before it. */
export function Tree({ tree, runs, openRunId, chosen, moved, onChoose, onShowOlder }: Props): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const closed = runs.map(({ runId, label, phase }) => ({
    node: { machine: 'run', actorId: runId, label, state: phase, children: [] },
    depth: 1,
  }));
  // A new Run may be open before it is listed.
  const place = runs.findIndex(({ runId }) => runId === openRunId);
  const open = flatten(tree);
  const rows = [
    ...open.slice(0, 1),
    ...closed.slice(0, Math.max(0, place)),
    ...open.slice(1),
    ...closed.slice(place + 1),
  ];
  const [chosenKey, movedKey] = [actorKey(chosen), moved && actorKey(moved)];
  const tabStop = rows.some(({ node }) => actorKey(node) === chosenKey) ? chosenKey : actorKey(tree);

  // The list follows the replay's step, or else the newest actor.
  const followed = rows.findIndex(({ node }) =>
    movedKey ? actorKey(node) === movedKey : node === open.at(-1)?.node,
  );
  useEffect(() => showRow(list.current, followed), [followed]);

  return (
    <section className="inspector-list">
      <h3>Actors</h3>
      <div>
        <div ref={list} role="tree" aria-label="Actors" onKeyDown={moveFocus}>
          {rows.map(({ node, depth }) => (
            <button
              key={actorKey(node)}
              type="button"
              role="treeitem"
              aria-level={depth + 1}
              aria-selected={actorKey(node) === chosenKey}
              tabIndex={actorKey(node) === tabStop ? 0 : -1}
              className="inspector-row inspector-actor"
              data-moved={actorKey(node) === movedKey || undefined}
              style={{ paddingLeft: 10 + depth * 11 }}
              title={node.label}
              onClick={() => onChoose(node)}
            >
              <span className="muted">{titleOfMachine(node.machine)}</span>{' '}
              <bdi className="inspector-label">{node.label}</bdi>{' '}
              <span className="inspector-state" data-tone={toneOf(node.state)} title={node.state}>
                {leafOf(node.state)}
              </span>
            </button>
          ))}
        </div>
        {onShowOlder && (
          <button type="button" className="inspector-row quiet" onClick={onShowOlder}>
            Show older Runs
          </button>
        )}
      </div>
    </section>
  );
}
