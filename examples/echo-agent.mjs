// The smallest ACP agent: troupe agents add echo -- node /path/to/examples/echo-agent.mjs
import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';

let turns = 0;

agent({ name: 'echo' })
  .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest(methods.agent.session.new, () => ({ sessionId: 'only' }))
  .onRequest(methods.agent.session.prompt, async ({ params: { sessionId, prompt }, client }) => {
    const heard = prompt.map((block) => (block.type === 'text' ? block.text : '')).join('');
    await client.notify(methods.client.session.update, {
      sessionId,
      update: {
        sessionUpdate: 'agent_message_chunk',
        content: { type: 'text', text: `${++turns}: ${heard}` },
      },
    });
    return { stopReason: 'end_turn' };
  })
  .connect(
    ndJsonStream(
      Writable.toWeb(process.stdout),
      /** @type {ReadableStream} */ (Readable.toWeb(process.stdin)),
    ),
  );
