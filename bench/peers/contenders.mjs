// Each starts in a scratch place and gives its `pids`, a way to open a `session`, and `stop`.
// A session is its `turn`, which resolves with the reply once a client sees the end.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { observed, sdk } from '../world.mjs';

const installed = (path) => join(process.env.TROUPE_BENCH_PEERS, 'node_modules', path);

function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

async function end(child) {
  child.kill('SIGKILL');
  await once(child, 'exit');
}

async function troupe({ root, workDir, modelUrl, config }) {
  const homeDir = join(root, '.troupe');
  // So wide that it masks no old output, and sends the whole history as the others do.
  const providers = { mock: { protocol: 'openai-chat', baseUrl: modelUrl, contextWindow: 1e9 } };
  writeJson(join(homeDir, 'config.json'), { provider: 'mock', model: 'm', providers, ...config });
  // The Host inherits it.
  process.env.HOME = root;
  const client = await sdk.ensureClient({ homeDir });
  const { pid } = await client.host.status();
  return {
    pids: () => [pid],
    async session() {
      const { projectId } = await client.projects.register(workDir);
      const session = await observed(client, (await client.sessions.create({ projectId })).id);
      return async () => (await session.turn()) && session.lastText();
    },
    async stop() {
      await client.disconnect();
      process.kill(pid, 'SIGKILL');
    },
  };
}

async function opencode({ root, workDir, modelUrl }) {
  const models = { m: { limit: { context: 1e6, output: 32000 } } };
  writeJson(join(root, '.config/opencode/opencode.json'), {
    autoupdate: false,
    share: 'disabled',
    lsp: false,
    formatter: false,
    snapshot: false,
    model: 'mock/m',
    small_model: 'mock/m',
    enabled_providers: ['mock'],
    plugins: [
      '-opencode.provider.*',
      'opencode.provider.dynamic',
      '-opencode.wellknown',
      '-opencode.websearch.*',
    ],
    provider: {
      mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL: modelUrl, apiKey: 'x' }, models },
    },
  });
  const [port, password] = [await freePort(), randomUUID()];
  const env = { PATH: process.env.PATH, HOME: root, OPENCODE_PASSWORD: password };
  for (const name of 'AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS FREE_MODELS CLAUDE_CODE SHARE'.split(
    ' ',
  )) {
    env[`OPENCODE_DISABLE_${name}`] = '1';
  }
  const program = installed(`@opencode/cli-linux-${process.arch}/bin/opencode`);
  const args = ['serve', '--hostname', '127.0.0.1', '--port', String(port)];
  const child = spawn(program, args, { cwd: workDir, env, stdio: 'ignore' });

  const closing = new AbortController();
  const headers = {
    authorization: `Basic ${btoa(`opencode:${password}`)}`,
    'content-type': 'application/json',
  };
  const call = async (path, body) => {
    const init = {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
      signal: closing.signal,
    };
    const reply = await fetch(`http://127.0.0.1:${port}/api/${path}`, init);
    if (!reply.ok) throw new Error(`OpenCode answered ${path} with ${reply.status}: ${await reply.text()}`);
    return reply;
  };
  while (!(await call('info').catch(() => child.exitCode !== null))) await sleep(5);

  const [ends, texts] = [new EventEmitter().setMaxListeners(0), new Map()];
  const events = (await call('event')).body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  (async () => {
    for await (const event of events) {
      const { type, data } = JSON.parse(event.data);
      if (type === 'session.text.ended') texts.set(data.sessionID, data.text);
      if (type === 'session.execution.succeeded') ends.emit(data.sessionID, texts.get(data.sessionID));
    }
  })().catch(() => {});
  return {
    pids: () => [child.pid],
    async session() {
      const { data } = await (
        await call('session', { title: 'bench', location: { directory: workDir } })
      ).json();
      return async () => {
        texts.delete(data.id);
        const ended = once(ends, data.id);
        await (await call(`session/${data.id}/prompt`, { text: 'hello', delivery: 'queue' })).text();
        return (await ended)[0];
      };
    },
    stop() {
      closing.abort();
      return end(child);
    },
  };
}

/** One process a conversation. The first is there from the start, as the others' daemons are. */
async function pi({ root, workDir, modelUrl }) {
  const mock = {
    baseUrl: modelUrl,
    api: 'openai-completions',
    apiKey: 'x',
    models: [{ id: 'm', contextWindow: 1e6 }],
  };
  writeJson(join(root, '.pi/agent/models.json'), { providers: { mock } });
  const children = [];
  async function open() {
    const args = [
      installed('@earendil-works/pi-coding-agent/dist/bundle/cli.js'),
      '--mode',
      'rpc',
      '--offline',
    ];
    const options = {
      cwd: workDir,
      env: { PATH: process.env.PATH, HOME: root },
      stdio: ['pipe', 'pipe', 'inherit'],
    };
    const child = spawn(process.env.TROUPE_BENCH_PI_NODE, [...args, '--model', 'mock/m'], options);
    children.push(child);
    const events = new EventEmitter();
    let reply;
    createInterface(child.stdout).on('line', (line) => {
      const { type, message } = JSON.parse(line);
      if (type === 'message_end' && message.role === 'assistant') reply = message.content[0]?.text;
      events.emit(type);
    });
    const ask = (command, until) => child.stdin.write(`${JSON.stringify(command)}\n`) && once(events, until);
    await ask({ type: 'get_state' }, 'response');
    return async () => {
      reply = undefined;
      await ask({ type: 'prompt', message: 'hello' }, 'agent_settled');
      return reply;
    };
  }
  const spare = [await open()];
  return {
    pids: () => children.map(({ pid }) => pid),
    session: async () => spare.pop() ?? open(),
    stop: () => Promise.all(children.map(end)),
  };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export const contenders = { Troupe: troupe, OpenCode: opencode, pi };
