import { type ReactNode, useEffect, useState } from 'react';
import { patiently } from '../../client/away.ts';
import type { ProductClient } from '../../client/product-client.ts';
import { limits } from '../../contract/limits.ts';
import type { HostActor, TracedActor } from '../../contract/methods/inspection.ts';
import { actorKey, titleOfMachine } from '../../contract/trace.ts';
import { moveFocus } from './rows.ts';
import { leafOf, toneOf } from './tones.ts';

/** The actors that serve a Session from outside it. No event tells of their steps, so they are asked for in turn. */
export function useHostActors(client: ProductClient, sessionId: string, isWanted: boolean): HostActor[] {
  const [actors, setActors] = useState<HostActor[]>([]);
  useEffect(() => {
    if (!isWanted) return undefined;
    let isOver = false;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function read(): Promise<void> {
      const found = await patiently(() => client.inspect.hostActors(sessionId)).catch(() => ({ actors: [] }));
      if (isOver) return;
      setActors((shown) => (JSON.stringify(shown) === JSON.stringify(found.actors) ? shown : found.actors));
      timer = setTimeout(read, limits.inspectorPollMs);
    }
    void read();
    return () => {
      isOver = true;
      clearTimeout(timer);
      setActors([]);
    };
  }, [client, sessionId, isWanted]);
  return actors;
}

interface Props {
  actors: HostActor[];
  chosen: TracedActor;
  onChoose(actor: TracedActor): void;
}

export function HostActors({ actors, chosen, onChoose }: Props): ReactNode {
  if (actors.length === 0) return null;
  const chosenIndex = actors.findIndex((actor) => actorKey(actor) === actorKey(chosen));
  return (
    <div role="listbox" aria-label="On the Host" className="inspector-host-actors" onKeyDown={moveFocus}>
      {actors.map((actor, index) => (
        <button
          key={actorKey(actor)}
          type="button"
          role="option"
          aria-selected={index === chosenIndex}
          tabIndex={index === Math.max(0, chosenIndex) ? 0 : -1}
          className="inspector-row inspector-actor"
          title={actor.label}
          onClick={() => onChoose(actor)}
        >
          <span className="muted">{titleOfMachine(actor.machine)}</span>{' '}
          <bdi className="inspector-label">{actor.label}</bdi>{' '}
          <span className="inspector-state" data-tone={toneOf(actor.state)} title={actor.state}>
            {leafOf(actor.state)}
          </span>
        </button>
      ))}
    </div>
  );
}
