import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { gate } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { useWeb } from './browser.ts';
import {
  asks,
  button,
  editor,
  eventually,
  give,
  never,
  pane,
  png,
  row,
  say,
  typed,
} from './session-world.ts';

vi.setConfig({ testTimeout: 90_000 });
const startWeb = useWeb();
const write = { name: 'write', input: { path: 'a.txt', content: 'first line\n' } };

test('a whole turn with an approval, which no typing in the editor answers', async () => {
  const { cli, model, open, client, sessionId } = await startWeb({
    ...asks,
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  execFileSync('git', ['init', '--quiet'], { cwd: cli.workDir, env: cli.env });
  const hold = gate();
  const todos = [
    { content: 'Write it', status: 'completed' },
    { content: 'Check it', status: 'in_progress' },
  ];
  model.script(
    { reasoning: 'Let me see.', hold, tools: [{ name: 'todo_write', input: { todos } }, write] },
    { text: '| File |\n|---|\n| a &amp; b |\n\n- [x] done\n\n```js\nconst a = 1;\n```' },
  );
  const page = await open();
  await say(page, 'Write a file');
  await page.getByText('Thinking…').waitFor();
  hold.open();
  const prompt = page.getByRole('region', { name: 'Allow write?' });
  await prompt.getByText('+first line').waitFor();
  await page.keyboard.type('y 1a');
  await page.keyboard.press('Escape');
  await typed(page).toBe('y 1a');
  await say(page, '');
  expect(await client.interactions.list({ sessionId })).toHaveLength(1);

  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await pane(page).getByText('Completed', { exact: true }).waitFor();
  expect(cli.read('a.txt')).toBe('first line\n');
  await button(page, '1 file changed · no command ran').click();
  expect(await page.locator('.receipt li').innerText()).toBe('added a.txt');
  expect(await page.getByRole('cell').innerText()).toBe('a & b');
  expect(await page.getByRole('checkbox', { name: 'Done' }).isChecked()).toBe(true);
  expect(await page.locator('.hljs-keyword').innerText()).toBe('const');
  await button(page, 'Copy code').click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('const a = 1;');
  await button(page, 'Todo 1/2 Check it').waitFor();

  await button(page, 'Changes').click();
  await page.getByRole('complementary', { name: 'Changes' }).getByText('+first line').waitFor();
});

test('two tabs are in step: one answers, and the prompt goes from both', async () => {
  const { model, open, client, cli } = await startWeb(asks);
  model.script({ tools: [write] }, { tools: [write] }, { text: 'Written.' });
  const [one, two] = [await open(), await open()];
  await say(one, 'Write');
  await button(two, 'Reject').waitFor();
  await one.getByLabel('What instead?').fill('Not yet');
  await one.keyboard.press('Enter');
  await row(two, 'Not run').waitFor();
  await button(one, 'Allow once').waitFor();
  expect(textOf(model.requests[1].messages.at(-1))).toContain('Not yet');
  await button(two, 'Always').click();
  for (const page of [one, two]) {
    await row(page, 'Written.').waitFor();
    expect(await button(page, 'Allow once').count()).toBe(0);
  }
  expect(cli.has('a.txt')).toBe(true);
  expect(await client.permissions.listGrants()).toMatchObject([{ kind: 'edit' }]);
});

test("a change to a trusted Project is shown file by file, and after a no the Project's page offers it", async () => {
  const { open, cli, client, projectId } = await startWeb();
  cli.write('.troupe/config.json', '{"maxIterations": 50}');
  await client.projects.setTrust(projectId, true);
  cli.write('.troupe/config.json', '{"maxIterations": 60}');
  cli.write('.troupe/extensions/guard.mjs', 'export default {};\n');
  const page = await open();
  await page.getByLabel('Permission mode').selectOption('ask');
  await say(page, 'Go');
  const prompt = page.getByRole('region', { name: 'Accept this change' });
  expect(await prompt.textContent()).toMatch(/config.json.*-.*50.*\+.*60.*guard.mjs.*\+export/s);
  await button(prompt, 'Ignore the change').click();
  await page.getByRole('link', { name: 'Project page of' }).click();
  await page.getByRole('link', { name: 'Permissions' }).click();
  await button(page, 'Accept changes…').click();
  await page.getByRole('dialog').getByText('guard.mjs').waitFor();
  await button(page.getByRole('dialog'), 'Accept changes').click();
  await eventually(async () => (await client.projects.readUnagreed(projectId)).paths).toEqual([]);
});

test('trust, a question and a plan, with the settings that the page chose', async () => {
  const { model, open, cli, client } = await startWeb();
  cli.write('.troupe/config.json', '{"maxIterations": 50}');
  const questions = [
    { question: 'Which store?', choices: ['SQLite', 'Files'] },
    { question: 'Which checks?', choices: ['Lint', 'Types'], multiple: true },
  ];
  model.script(
    { tools: [{ name: 'ask_user', input: { questions } }] },
    { tools: [{ name: 'exit_plan_mode', input: { plan: '# The plan\n1. Do it' } }] },
  );
  const page = await open();
  await page.getByLabel('Permission mode').selectOption('plan');
  await page.getByLabel('Effort').selectOption('high');
  await button(page, 'Model: mock-1').click();
  await page.getByRole('textbox', { name: 'Model' }).fill('mock-2');
  await page.keyboard.press('Enter');
  await say(page, 'Plan it');
  const trust = page.getByRole('region', { name: 'Trust this Project?' });
  expect(await trust.locator('pre').textContent()).toMatch(/^\.troupe\/config\.json:\n {2}\w+: \w+$/);
  await button(page, 'Trust this Project').click();
  await page.getByLabel('Files').check();
  await page.getByLabel('Types').check();
  await page.getByLabel('Something else').last().fill('Bench');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'The plan' }).waitFor();
  expect(model.requests[1]).toMatchObject({ model: 'mock-2', reasoning_effort: 'high' });
  expect(textOf(model.requests[1].messages.at(-1))).toMatch(/Answer: Files.*Answer: Types; Bench/s);
  await button(page, 'Approve the plan').click();
  await eventually(() => page.getByLabel('Permission mode').inputValue()).toBe('accept-edits');
  expect(await client.projects.list()).toMatchObject([{ trusted: true }]);
});

test('an Input keeps its check when it is taken back or retried', async () => {
  const { model, open, submit, client, sessionId, cli } = await startWeb();
  const hold = gate();
  model.script({ text: 'Working', hold });
  await submit('Start');
  await client.inputs.submit({ sessionId, inputId: 'next', text: 'Next', until: 'echo x >> ran' });
  const page = await open();
  await button(page.getByRole('region', { name: 'Queue' }), 'Withdraw').click();
  await page.getByText('✕ until: echo x').waitFor();
  await say(page, 'Edited');
  hold.open();
  await eventually(() => cli.has('ran') && cli.read('ran')).toBe('x\n');
  await button(row(page, 'Edited'), 'Retry').click();
  await eventually(() => cli.read('ran')).toBe('x\nx\n');
});

test('the queue: withdraw, steer, Stop and resume', async () => {
  const { model, open } = await startWeb();
  const hold = gate();
  model.script({ text: 'Working', hold }, { text: 'Steered', hold: never }, { text: 'Resumed' });
  const page = await open();
  const queue = page.getByRole('region', { name: 'Queue' });
  await say(page, 'Start');
  await row(page, 'Working').waitFor();
  await give(page, 'paste');
  await button(page, 'Remove image').waitFor();
  await say(page, 'Second thoughts');
  await editor(page).fill('being typed');
  await button(queue, 'Withdraw').click();
  await typed(page).toBe('Second thoughts\n\nbeing typed');
  expect(await page.locator('.editor img').getAttribute('src')).toContain(png);
  await button(page, 'Remove image').click();

  await say(page, 'Go left');
  await button(queue, 'Steer now').click();
  await queue.getByText('Steering').waitFor();
  hold.open();
  await row(page, 'Steered').waitFor();
  expect(textOf(model.requests[1].messages.at(-1))).toBe('Go left');

  await say(page, 'Later');
  await say(page, 'Go right', 'Control+Enter');
  await queue.getByText('Steering').waitFor();
  await button(page, 'Stop').click();
  await typed(page).toBe('Go right');
  await queue.getByText('Parked', { exact: true }).waitFor();
  await button(queue, 'Resume').click();
  await row(page, 'Resumed').waitFor();
  expect(textOf(model.requests[2].messages.at(-1))).toBe('Later');
});

test('a backoff, the four ends of a Run and a lost Host each have their own words', async () => {
  const { model, open, killHost, startHost } = await startWeb();
  model.script(
    { text: 'Fine' },
    { status: 400 },
    { status: 429, headers: { 'retry-after': '50' } },
    { text: 'Half', hold: never },
  );
  const page = await open();
  const ends = () => eventually(() => page.locator('.run-end b').allInnerTexts());
  await say(page, 'one');
  await ends().toEqual(['Completed']);
  await say(page, 'two');
  await ends().toEqual(['Completed', 'Failed']);
  await say(page, 'three');
  await eventually(() => page.locator('.status').innerText()).toMatch(/to try again.*in \d+ s/s);
  await button(page, 'Stop').click();
  await ends().toHaveLength(3);
  await say(page, 'four');
  await row(page, 'Half').waitFor();
  await killHost();
  await pane(page).getByText('Not connected.').waitFor();
  await startHost();
  await ends().toEqual(['Completed', 'Failed', 'Interrupted', 'Outcome unknown']);
  expect(await page.getByText('The mock was told to fail.').count()).toBe(1);

  // They are still told apart once the view no longer has their Runs.
  for (let turn = 5; turn <= 15; turn++) {
    await say(page, 'more');
    await ends().toHaveLength(turn);
  }
  await page.reload();
  await ends().toEqual([
    'Completed',
    'Failed',
    'Interrupted',
    'Outcome unknown',
    ...Array(11).fill('Completed'),
  ]);
});

test('a !command shows its output as it comes, with no model', async () => {
  const { model, open, cli } = await startWeb({ config: { permissionMode: 'full-access' } });
  const page = await open();
  await say(page, '!echo $((6*7)); until [ -e go ]; do sleep 0.1; done; exit 3');
  await page.locator('.live-output').getByText('42').waitFor();
  cli.write('go', '');
  await row(page, 'Failed').locator('.output').getByText('42').waitFor();
  expect(model.requests).toEqual([]);
});

test('images by paste, drop and picker outlive a reload, reach the model and are shown', async () => {
  const { model, open } = await startWeb();
  const page = await open();
  await give(page, 'paste', 'image/png', btoa('%PDF-1.7'));
  await page.getByText('dot is not a PNG').waitFor();
  await give(page, 'paste');
  await give(page, 'drop');
  await page
    .locator('.editor [type=file]')
    .setInputFiles({ name: 'a.png', mimeType: 'image/png', buffer: Buffer.from(png, 'base64') });
  await eventually(() => page.locator('.editor img').count()).toBe(3);
  await page.reload();
  await say(page, 'Look');
  await eventually(() =>
    row(page, 'Look')
      .locator('img')
      .evaluate((image) => image.naturalWidth),
  ).toBe(1);
  await row(page, 'Completed').waitFor();
  expect(model.requests[0].messages.at(-1).content.filter((part) => part.image_url)).toHaveLength(3);
});

test('the Context panel shows usage, and compacts', async () => {
  const { model, open, client, submit } = await startWeb();
  model.script({ tools: [{ name: 'glob', input: { pattern: '*' } }] });
  for (const _ of [1, 2, 3]) await client.runs.await((await submit('many words '.repeat(2000))).runId!);
  model.script({ text: 'The gist.' });
  const page = await open();
  await page.getByRole('button', { name: /^Context.*%/ }).click();
  await eventually(() => page.locator('.context').innerText()).toMatch(
    /Requests\s+4\s+Input tokens\s+40.*by tool\s+glob\s+\d+/s,
  );
  await button(page, 'Compact now').click();
  await page.getByText(/^Compacted from/).waitFor();
  await row(page, 'Context compacted').getByText('The gist.').waitFor();
});

test('a wait for a usage limit shows its time, and Continue goes on after a Stop', async () => {
  const { model, open } = await startWeb();
  model.script({ status: 429, headers: { 'retry-after': '3600' } }, { status: 400 }, { text: 'Back again.' });
  const page = await open();
  await say(page, 'Work');
  await page
    .getByRole('status')
    .getByText(/^Waiting until .*\d:\d\d.* for a usage limit to reset/)
    .waitFor();
  await button(page, 'Stop').click();
  await button(page, 'Continue').click();
  await page.locator('.run-failed').waitFor();
  await button(page, 'Continue').click();
  await row(page, 'Back again.').getByText('Completed').waitFor();
  expect(await button(page, 'Continue').count()).toBe(0);
  expect(await page.getByRole('article', { name: 'You' }).count()).toBe(1);
  await page.getByRole('button', { name: 'Context' }).click();
  await page.getByText('unknown: no price is known for 1 request').waitFor();
});
