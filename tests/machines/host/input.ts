import { inputMachine } from '../../../src/machines/index.ts';
import type { Play } from './play.ts';

export const input: Play = {
  machine: inputMachine,
  cannotBeCaused: {},
  facts: ({ delivery, runId, entryId }) => [delivery, typeof runId, typeof entryId],

  async begin(stage, { start: delivery }) {
    const { client, sessionId, model } = stage;
    const runId = await stage.work();
    const targetRunId = delivery === 'steer' ? runId : undefined;
    const { inputId } = await stage.submit('And then.', { delivery, targetRunId } as never);
    return {
      remote: await client.actors.input(sessionId, inputId),
      log: () => stage.timeline(inputId),
      causes: {
        'input.delivered': () => model.end(),
        'input.withdrawn': () => client.inputs.withdraw(sessionId, inputId),
        'input.dropped': () => stage.submit('No, this.', { delivery: 'redirect', targetRunId }),
        'queue.parked': () => client.runs.stop(runId),
        // The stopped request has yet to end, so the Session is busy and the Input waits.
        'queue.resumed': () => client.inputs.resume(sessionId),
      },
    };
  },
};
