import { expect } from 'vitest';
import { interactionMachine } from '../../../src/machines/index.ts';
import type { Play } from './play.ts';
import { askTool, calls } from './stage.ts';

export const interaction: Play = {
  machine: interactionMachine,
  cannotBeCaused: {},
  facts: ({ kind, response }) => ({ kind, response }),

  async begin(stage, { start: kind }) {
    const { client } = stage;
    await stage.set({ permissionMode: 'ask' });
    const runId = await stage.work();
    await stage.model.end(
      calls(kind === 'question' ? askTool : { name: 'write', input: { path: 'a', content: '' } }),
    );
    const { requestId, expiresAt } = await stage.pending();
    return {
      remote: await client.actors.interaction(requestId),
      log: () => stage.timeline(requestId),
      causes: {
        'response.given': ({ response }) => client.interactions.respond(requestId, response),
        'deadline.passed': () => stage.clock.advance(expiresAt! - stage.clock.now()),
        'interaction.abandoned': () => client.runs.stop(runId),
        async 'owner.lost'() {
          await stage.loseHost();
          expect(await client.interactions.list()).toMatchObject([{ requestId, expiresAt }]);
        },
      },
    };
  },
};
