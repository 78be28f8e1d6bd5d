// What a request weighs: the first one in a repository, and those of a long job, with masking and without.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { inWorld, observed } from './world.mjs';

const [steps, contextWindow] = [300, 200_000];
const folders = ['api', 'auth', 'billing', 'cli', 'db', 'ui'];
const moduleAt = (index) => `src/${folders[index % folders.length]}/module-${index}.js`;

export async function measure(_, report) {
  const masked = await job((call) => call);
  // Masking has no switch. It spares what a skill gives, so the same results come as a skill's files here.
  const whole = await job(
    (_call, step) => ({ name: 'skill', input: { name: 'replay', file: `${step}.txt` } }),
    masked.results,
  );
  report('The first request, in a repository', masked.firstBytes / 1000, 'KB', 16);
  report(`Input in ${steps} steps, with summaries alone`, whole.bytes / 4e6, 'M tokens');
  report('  with masking', masked.bytes / 4e6, 'M tokens', whole.bytes / 8e6);
  report('Summaries, without masking', whole.summaries, '');
  report('  with masking', masked.summaries, '');
  report("A request's bytes that repeat the one before, mean", masked.repeated * 100, '%', { atLeast: 90 });
  report('Requests that did not just add to the one before', masked.breaks, '');
}

/** Of each ten steps, five read a module of 40 to 240 lines, two search, one edits and two run the tests. */
function callAt(step) {
  const path = moduleAt(step % 120);
  if (step % 10 < 5) return { name: 'read', input: { path } };
  if (step % 10 < 7) return { name: 'grep', input: { pattern: `total${step % 40}\\b`, path: dirname(path) } };
  const edit = { path, oldText: '// Handles', newText: `// Step ${step}.\n// Handles` };
  if (step % 10 === 7) return { name: 'edit', input: edit };
  return {
    name: 'bash',
    input: { command: `seq -f 'ok %g - keeps the totals right, after step ${step}' 80` },
  };
}

/** Runs the job through a real daemon. With `replay`, those are the results, step by step. */
async function job(callOf, replay) {
  const sums = { bytes: 0, repeated: 0, breaks: 0, summaries: 0, results: [] };
  let [before, step] = ['', 0];
  const server = createServer(async (request, response) => {
    if (!request.url.endsWith('/chat/completions')) return response.writeHead(404).end();
    const body = Buffer.concat(await request.toArray());
    const { tools, messages } = JSON.parse(body);
    sums.firstBytes ??= body.length;
    sums.bytes += body.length;
    let delta = { content: 'The work so far went well. '.repeat(100) };
    if (tools) {
      // In the order in which providers cache, and open at the end.
      const text = JSON.stringify([tools, messages]).slice(0, -2);
      let same = 0;
      while (same < before.length && text[same] === before[same]) same++;
      sums.repeated += same / text.length / steps;
      if (same < before.length) sums.breaks++;
      before = text;
      if (step > 0) sums.results.push(messages.findLast(({ role }) => role === 'tool').content);
      const { name, input } = callOf(callAt(step), step);
      const call = { index: 0, id: `call_${step}`, function: { name, arguments: JSON.stringify(input) } };
      delta =
        step++ < steps ? { content: 'Next I check this part.', tool_calls: [call] } : { content: 'Done.' };
    } else sums.summaries++;
    const choices = [{ index: 0, delta, finish_reason: delta.tool_calls ? 'tool_calls' : 'stop' }];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const providers = { mock: { protocol: 'openai-chat', baseUrl: url, contextWindow } };
  await inWorld({ url }, { providers, maxIterations: steps + 1 }, async (world) => {
    fillRepository(world, replay);
    const client = await world.start();
    const { projectId } = await client.projects.register(world.workDir);
    const session = await observed(client, (await client.sessions.create({ projectId })).id);
    await session.turn('Make the totals right in every module.');
  }).finally(() => server.close());
  if (sums.results.length !== steps) throw new Error(`The job took ${sums.results.length} steps.`);
  return sums;
}

function fillRepository({ workDir, env }, replay) {
  const save = (path, text) => {
    mkdirSync(dirname(join(workDir, path)), { recursive: true });
    writeFileSync(join(workDir, path), text);
  };
  const scripts = { build: 'tsc', lint: 'eslint .', test: 'node --test' };
  save('package.json', JSON.stringify({ name: 'shop', type: 'module', scripts }));
  for (const path of [
    '.gitignore',
    'LICENSE',
    'package-lock.json',
    'tsconfig.json',
    'docs/api.md',
    'test/api.js',
  ])
    save(path, '{}\n');
  for (let index = 0; index < 120; index++) {
    const line = (_, at) => `export const total${at} = (cart) => sum(cart, ${index});\n`;
    save(
      moduleAt(index),
      `// Handles part ${index}.\n${Array.from({ length: 40 + ((index * 37) % 200) }, line).join('')}`,
    );
  }
  if (replay)
    save('.agents/skills/replay/SKILL.md', '---\ndescription: Gives results.\n---\nRead its files.\n');
  for (const [step, text] of replay?.entries() ?? []) save(`.agents/skills/replay/${step}.txt`, text);
  const git = (...args) => execFileSync('git', args, { cwd: workDir, env });
  git('add', '--all');
  git(
    '-c',
    'user.name=Bench',
    '-c',
    'user.email=bench@example.com',
    'commit',
    '--quiet',
    '-m',
    'Start the shop',
  );
}
