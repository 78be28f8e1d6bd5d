// A zero-delay model, in a process of its own, that makes the calls that it is sent, one a reply, and times each
// step: from its reply until the next request has arrived whole. It reads a request only after that.
import { createServer } from 'node:http';

const event = (delta, finish_reason = null, usage) =>
  `data: ${JSON.stringify({ id: 'c', created: 1, model: 'm', choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;

let job;

/** Each agent has its own names for these two tools and their params. */
function asOffered({ path, command }, tools) {
  const { name, parameters } = tools.find(({ function: it }) =>
    (path ? /^read$/ : /^(bash|shell)$/).test(it.name),
  ).function;
  const values = { path, filePath: path, command, description: 'Prints a word' };
  return {
    name,
    arguments: JSON.stringify(Object.fromEntries(parameters.required.map((it) => [it, values[it]]))),
  };
}

const textOf = ({ content = '' } = {}) => (typeof content === 'string' ? content : JSON.stringify(content));

/** The next call, or nothing once the job is over. */
function next({ messages, tools }, stepMs, body) {
  const { calls, steps } = job;
  if (job.made > 0) {
    const results = messages.filter(({ role }) => role === 'tool');
    const isWhole = calls
      .slice(0, job.made)
      .every(({ gives }, at) => gives.every((it) => textOf(results[at]).includes(it)));
    if (!isWhole) job.fault = `Request ${job.made + 1} lacks a result. It ends: ${body.subarray(-500)}`;
    steps.push(stepMs);
  }
  if (!job.fault && job.made < calls.length) return asOffered(calls[job.made++], tools);
  process.send({ steps, fault: job.fault, lastRequest: body });
  job = undefined;
}

const server = createServer(async (request, response) => {
  const chunks = [];
  await new Promise((resolve) => request.on('data', (chunk) => chunks.push(chunk)).on('end', resolve));
  const arrivedAt = process.hrtime.bigint();
  if (request.url === '/v1/bare') return response.end(String(arrivedAt));
  if (!request.url.endsWith('/chat/completions')) return response.writeHead(404).end();
  const body = Buffer.concat(chunks);
  const asked = JSON.parse(body);
  const call = job && asked.tools && next(asked, Number(arrivedAt - job.repliedAt) / 1e6, body);
  const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
  const delta = call
    ? { tool_calls: [{ index: 0, id: `call_${job.made}`, type: 'function', function: call }] }
    : { content: 'ok' };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (call) job.repliedAt = process.hrtime.bigint();
  response.end(`${event(delta)}${event({}, call ? 'tool_calls' : 'stop', usage)}data: [DONE]\n\n`);
});
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/v1`));
process.on('message', (calls) => {
  job = { calls, made: 0, steps: [], repliedAt: 0n };
  process.send('ready');
});
process.on('disconnect', () => process.exit());
