// node examples/ask.mjs "What does this project do?"
import { randomUUID } from 'node:crypto';
import { ensureClient } from 'troupe/client';

const client = await ensureClient({ env: process.env });
const { projectId } = await client.projects.register(process.cwd());
const { id: sessionId } = await client.sessions.create({ projectId });

// Nobody is here to answer, so every question is declined. The Run goes on.
await client.sessions.observe(sessionId, ({ interactions }) => {
  for (const { requestId } of interactions)
    client.interactions.respond(requestId, { kind: 'cancel' }).catch(() => {});
});

const text = process.argv[2] ?? 'Hello';
const { runId = '' } = await client.inputs.submit({ sessionId, inputId: randomUUID(), text });
const { phase, result, error } = await client.runs.await(runId);
console.log(result?.text ?? `${phase}: ${error?.message ?? 'It was stopped.'}`);
process.exitCode = result ? 0 : 1;
await client.disconnect();
