import { useCallback } from 'react';
import type { AnyStateMachine } from 'xstate';
import type { ProductClient } from '../../client/product-client.ts';
import type { TracedActor } from '../../contract/methods/inspection.ts';
import { compileWorkflow } from '../../machines/workflow.ts';
import { useRead } from '../ui/use-read.ts';
import { machines } from './machines.ts';

/** An actor's machine. A workflow has one of its own, compiled as the Host does it. */
export function useMachineOf(
  client: ProductClient,
  { machine, actorId }: TracedActor,
  isCurrent: boolean,
): { machine?: AnyStateMachine; absence?: string } {
  const runId = machine === 'workflow' ? actorId : undefined;
  const { value, error } = useRead(
    useCallback(
      async () =>
        runId && { runId, machine: compileWorkflow((await client.workflows.get(runId)).definition) },
      [client, runId, isCurrent],
    ),
  );
  if (!runId) return { machine: machines[machine]?.machine };
  if (value && value.runId === runId) return value;
  return { absence: error?.message ?? 'Reading the workflow…' };
}
