import { expect, onTestFinished, test } from 'vitest';
import { Transcript } from '../../src/cli/print/transcript.ts';
import { limits } from '../../src/contract/limits.ts';
import { createTestHost } from '../../src/testing/index.ts';

test.each([0, 1])(
  'what slid out of the view unseen is still given, once, after %i earlier Runs',
  async (earlier) => {
    const texts = Array.from({ length: limits.pageRecords / 2 + 10 }, (_, n) => `turn ${n}`);
    const todo = (content) => ({ name: 'todo_write', input: { todos: [{ content, status: 'pending' }] } });
    const script = [
      ...Array(earlier).fill({ text: 'before' }),
      ...texts.map((text) => ({ text, tools: [todo(text)] })),
      { text: 'done' },
      { text: 'after' },
    ];
    const { client, sessionId, close } = await createTestHost({ script });
    onTestFinished(close);
    async function say(inputId: string) {
      const { runId } = await client.inputs.submit({ sessionId, inputId, text: 'go' });
      return (await client.runs.await(runId!)).runId;
    }
    async function look() {
      let seen;
      (await client.sessions.observe(sessionId, (view) => (seen = view))).close();
      return seen;
    }

    if (earlier) await say('before');
    const { head } = await look();
    const runId = await say('ours');
    await say('after');

    const transcript = new Transcript(client, { sessionId, inputId: 'ours', runId }, head);
    const steps = [];
    for (const view of [await look(), await look()]) {
      for await (const step of transcript.stepsTo(view))
        steps.push(step.type === 'tool' ? step.name : step.text);
    }
    expect(steps).toEqual([...texts.flatMap((text) => [text, 'todo_write']), 'done']);
  },
);
