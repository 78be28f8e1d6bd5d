import { useCallback, useEffect, useMemo, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { inTreeOrder, outcomeOf } from '../../../contract/agent.ts';
import { messageOf } from '../../../contract/errors.ts';
import type { Agent } from '../../../contract/index.ts';
import { limits } from '../../../contract/limits.ts';
import { useRead } from '../../ui/use-read.ts';

/** All of a Session's agents, live, each followed by those below it. Nothing until they are known. */
export function useAgents(client: ProductClient, rootId: string): Agent[] | undefined {
  const [inView, setInView] = useState<Agent[]>();
  useEffect(() => {
    let shown: Agent[] = [];
    const observing = client.sessions.observe(rootId, ({ agents }) => {
      if (agents.length !== shown.length || agents.some((it, at) => it !== shown[at])) shown = agents;
      setInView(shown);
    });
    observing.catch(messageOf);
    return () => void observing.then(({ close }) => close(), messageOf);
  }, [client, rootId]);

  // A view leaves out the older idle ones.
  const { value: all } = useRead(
    useCallback(
      async () => (inView && inView.length >= limits.viewIdleAgents ? client.agents.tree(rootId) : undefined),
      [client, rootId, inView],
    ),
  );
  return useMemo(() => inView && inTreeOrder([...(all?.agents ?? []), ...inView]), [all, inView]);
}

/** In one word: what it is doing, or else how its last turn ended. */
export function stateOf({ status, turn, workflow }: Agent): string {
  const phase = workflow?.state ?? outcomeOf(turn);
  return phase === 'running' && status === 'waiting' ? status : phase;
}
