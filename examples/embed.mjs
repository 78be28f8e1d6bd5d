// node examples/embed.mjs
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectClient } from 'troupe/client';
import { createEmbeddedTransport, createHost } from 'troupe/host';

/** @type {import('troupe/host').CustomTool} */
const orderStatus = {
  name: 'order_status',
  description: 'Says where an order is.',
  inputSchema: { type: 'object', properties: { order: { type: 'integer' } }, required: ['order'] },
  run: (input) => `Order ${/** @type {{ order: number }} */ (input).order} has shipped.`,
};

/**
 * In place of a real model: it looks up the number that it is told, and repeats what the tool says.
 * @type {import('troupe/host').CustomProvider}
 */
const clerk = {
  model: 'clerk-1',
  async send({ messages }, { onDelta }) {
    const last = messages.at(-1);
    if (last?.role === 'user') {
      const input = { order: Number(/\d+/.exec(last.text)) };
      return { parts: [{ type: 'tool', name: orderStatus.name, input }] };
    }
    const text = last?.role === 'tool' ? last.text : '';
    onDelta({ index: 0, type: 'assistant', text });
    return { parts: [{ type: 'assistant', text }] };
  },
};

const homeDir = await mkdtemp(join(tmpdir(), 'shop-'));
const host = await createHost({
  homeDir,
  config: { provider: 'clerk' },
  providers: { clerk },
  tools: [orderStatus],
  execPolicy: { adminRules: { forbid: ['git push'] } },
});
try {
  const client = await connectClient({ transport: createEmbeddedTransport(host) });
  const { projectId } = await client.projects.register(process.cwd());
  const { id: sessionId } = await client.sessions.create({ projectId });
  const { runId = '' } = await client.inputs.submit({
    sessionId,
    inputId: 'first',
    text: 'Where is order 42?',
  });
  const { result, error } = await client.runs.await(runId);
  console.log(result?.text ?? error?.message);
  await client.disconnect();
} finally {
  await host.close();
  await rm(homeDir, { recursive: true });
}
