import { oneLine } from '../../contract/text.ts';
import { type Face, keepOnFailure } from './face.ts';

export async function askAside(face: Face, typed: string): Promise<void> {
  const question = typed || (await face.askText('Your side question'));
  const { text } = await keepOnFailure(
    face,
    `/btw ${question}`,
    face.cancellable('Asking on the side…', (signal) =>
      face.client.sessions.ask(face.sessionId, question, { signal }),
    ),
  );
  face.show({ type: 'agent_reply', title: `On the side: ${oneLine(question, 200)}`, text });
}
