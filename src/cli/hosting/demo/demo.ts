import { delimiter, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProductClient } from '../../../client/node.ts';
import type { ModelRequest } from '../../../contract/model.ts';
import type { Reply } from '../../../testing/index.ts';
import { startTestHost, type TestHost } from '../../../testing/test-host.ts';
import { profilePaths } from '../../../transport/profile.ts';
import { exitCodeOfRun, exitCodes } from '../../exit.ts';
import { colorsFor, safe, write } from '../../output.ts';
import { Job } from '../../print/job.ts';
import { runStoppably } from '../../print/signals.ts';
import { linkTo } from '../web.ts';
import { files, lastWords, moves, prompt } from './project.ts';
import { Screen } from './screen.ts';

const { bold, cyan, dim, red } = colorsFor(process.stdout);
const isWatched = process.stdout.isTTY;

/** `troupe demo`: the real Host and tools, in a temp folder, led by a scripted model. */
export async function demo(): Promise<void> {
  await write(`
${bold('Troupe demo')}

The model is ${bold('scripted')}, so this needs no key and no network. The rest is
real: a Host, its store and its tools, on a temp copy of a small project.

`);
  const host = await startTestHost(
    { script: nextMove, config: { permissionMode: 'full-access' }, files, host: { listen: isWatched } },
    { inRealTime: true },
  );
  try {
    // The sample's tests need a Node, and the single executable's is on no PATH.
    const PATH = [dirname(process.execPath), process.env.PATH ?? []].flat().join(delimiter);
    const client = await host.connect({ env: { PATH } });
    const screen = new Screen();
    await screen.prompt(prompt);
    const run = await runStoppably(new Job(client, host.sessionId, (report) => screen.show(report)), prompt);
    await screen.line(run.error ? red(safe(run.error.message)) : '');

    process.exitCode = exitCodeOfRun(run);
    if (run.phase !== 'completed') return;
    if (testsPassed(host.model.requests.at(-1))) await write(await epilogue(client, host.sessionId));
    else process.exitCode = exitCodes.failed;
    if (isWatched) await servePage(host);
  } finally {
    await host.close();
  }
}

/** Gives a link to the demo's Session, and keeps its Host until the person has had enough. */
async function servePage({ homeDir, sessionId }: TestHost): Promise<void> {
  const link = linkTo(profilePaths({ homeDir, profile: 'default' }), { session: sessionId, inspector: '1' });
  const ended = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  await write(`See this Session, and replay its statecharts, in a browser:

${cyan(link)}

${dim('The link works until you press Ctrl-C, which also deletes the temp folder.')}
`);
  await ended;
}

function nextMove(request: ModelRequest): Reply {
  const turn = request.messages.filter(({ role }) => role === 'assistant').length;
  if (turn > moves.length) return { text: lastWords.afterwards };
  const move = moves[turn] ?? { text: testsPassed(request) ? lastWords.passed : lastWords.failed };
  return isWatched ? { ...move, chunkDelayMs: 70, hold: sleep(1500) } : move;
}

/** The script's last move runs the tests, so their result is the last that the model was sent. */
function testsPassed(request: ModelRequest | undefined): boolean {
  const result = request?.messages.at(-1);
  return result?.role === 'tool' && result.name === 'bash' && !result.isError;
}

async function epilogue(client: ProductClient, sessionId: string): Promise<string> {
  const { requestCount } = await client.statistics.read(sessionId);
  const { records } = await client.statistics.readTools(sessionId);
  const troupe = process.env.npm_execpath ? 'npm start --' : 'troupe';
  return `
${dim(`${requestCount} model requests and ${records.length} tool calls, each stored before it began.`)}

Now with a real model:  ${cyan(`${troupe} -p "explain this project"`)}

`;
}
