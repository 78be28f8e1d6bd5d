import type { AnyMachineSnapshot, AnyStateMachine } from 'xstate';
import type { ProductClient } from '../../client/product-client.ts';
import type { RemoteActor } from '../../client/remote-actor.ts';
import { inputMachine } from '../../machines/input.ts';
import { interactionMachine } from '../../machines/interaction.ts';
import { lessonMachine } from '../../machines/lesson.ts';
import { outsideAgentMachine } from '../../machines/outside-agent.ts';
import { runMachine } from '../../machines/run.ts';
import { sessionMachine } from '../../machines/session.ts';
import { toolCallMachine } from '../../machines/tool-call.ts';

interface Inspectable {
  machine: AnyStateMachine;
  /** Its remote actor. One that has none is lit from the log alone. */
  follow?(
    client: ProductClient,
    actorId: string,
    sessionId: string,
  ): Promise<RemoteActor<AnyMachineSnapshot>>;
}

/** The machines by the names that the log gives them. A new kind of actor needs only a line here. */
export const machines: Record<string, Inspectable> = {
  session: { machine: sessionMachine, follow: ({ actors }, id) => actors.session(id) },
  input: { machine: inputMachine, follow: ({ actors }, id, sessionId) => actors.input(sessionId, id) },
  run: { machine: runMachine, follow: ({ actors }, id) => actors.run(id) },
  outsideAgent: { machine: outsideAgentMachine },
  toolCall: { machine: toolCallMachine },
  lesson: { machine: lessonMachine },
  interaction: { machine: interactionMachine, follow: ({ actors }, id) => actors.interaction(id) },
};
