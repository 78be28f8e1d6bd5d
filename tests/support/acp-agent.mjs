// An ACP agent that does what the last block of its prompt says: a JSON list of steps, or else text to echo.
import { spawn } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';

const flaw = process.argv[2];
const log = (facts) => appendFileSync('agent.jsonl', `${JSON.stringify({ pid: process.pid, ...facts })}\n`);
const sessionId = 'only';
const { initialize, session } = methods.agent;
let onCancel = () => {};

async function prompt({ params, client }) {
  log({ prompt: params.prompt, env: process.env });
  const cancelled = new Promise((resolve) => (onCancel = resolve));
  const tell = (update) => client.notify(methods.client.session.update, { sessionId, update });
  const say = (text, sessionUpdate = 'agent_message_chunk') =>
    tell({ sessionUpdate, content: { type: 'text', text } });
  const { text } = params.prompt.findLast(({ type }) => type === 'text');
  for (const step of /^\[[{\]]/.test(text) ? JSON.parse(text) : [{ say: `Heard: ${text}` }]) {
    if (step.say) await say(step.say);
    if (step.think) await say(step.think, 'agent_thought_chunk');
    if (step.call) await tell({ sessionUpdate: 'tool_call', ...step.call });
    if (step.update) await tell({ sessionUpdate: 'tool_call_update', ...step.update });
    if (step.ask) {
      const kinds = step.kinds ?? ['allow_always', 'allow_once', 'reject_once'];
      const options = kinds.map((kind, at) => ({ kind, optionId: `${kind}-${at}`, name: `Way ${at}` }));
      const request = { sessionId, toolCall: { toolCallId: 'asked', ...step.ask }, options };
      const { outcome } = await client.request(methods.client.session.requestPermission, request);
      await say(outcome.optionId ?? outcome.outcome);
    }
    if (step.save) writeFileSync(...step.save);
    if (step.child) log({ child: spawn('sleep', ['600'], { stdio: 'ignore' }).pid });
    if (step.hang === 'deaf') await new Promise(() => setInterval(() => {}, 1000));
    if (step.hang) return cancelled.then(() => ({ stopReason: 'cancelled' }));
    if (step.die) process.stderr.write(step.die, () => process.exit(3));
    if (step.die) await new Promise(() => {});
    if (step.end) return { stopReason: step.end };
  }
  return { stopReason: 'end_turn' };
}

const model = { id: 'm', name: 'Model', category: 'model', type: 'select', currentValue: 'a', options: [] };

if (flaw === 'chatty') console.log('Loaded cached credentials.');
agent({ name: 'mock' })
  .onRequest(initialize, () => ({ protocolVersion: 1, agentCapabilities: {} }))
  .onRequest(session.new, ({ params }) => {
    if (flaw === 'login') throw RequestError.authRequired();
    log({ opened: params });
    return { sessionId, configOptions: [model] };
  })
  .onRequest(session.setConfigOption, ({ params }) => {
    log({ model: params.value });
    return { configOptions: [model] };
  })
  .onRequest(session.prompt, prompt)
  .onNotification(session.cancel, () => {
    log({ cancelled: true });
    onCancel();
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
