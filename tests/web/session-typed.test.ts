import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { gate } from '../support/host.ts';
import { chunk, textOf } from '../support/mock-model.ts';
import { narrow, useWeb } from './browser.ts';
import { button, editor, eventually, give, never, png, row, save, say, typed } from './session-world.ts';

vi.setConfig({ testTimeout: 120_000 });
const startWeb = useWeb();

test('the editor completes @, takes text with an image, gives steers back in order, and forgets a deleted draft', async () => {
  const web = await startWeb({ permissions: ['clipboard-read', 'clipboard-write'] });
  for (const path of ['src/parser.ts', 'docs/my notes.md']) save(web.cli.workDir, path, '');
  const page = await web.open();
  await editor(page).fill('Read  first');
  for (const _ of ' first') await page.keyboard.press('ArrowLeft');
  await page.keyboard.type('@spars');
  await eventually(() => page.getByRole('listbox').getByRole('option').allTextContents()).toEqual([
    'parser.ts src/',
  ]);
  await page.keyboard.press('Tab');
  await page.keyboard.type('and @notes ');
  await page.keyboard.press('Backspace');
  await page.getByRole('option', { name: 'my notes.md' }).click();
  await typed(page).toMatch(/^Read @src\/parser.ts and @"docs\/my notes.md" first$/);

  await editor(page).fill('');
  await page.evaluate(async (png) => {
    const image = new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))], { type: 'image/png' });
    const text = new Blob(['A caption'], { type: 'text/plain' });
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': image, 'text/plain': text })]);
  }, png);
  await editor(page).press('Control+v');
  await typed(page).toBe('A caption');
  await page.locator('.editor img').waitFor();
  await give(
    page,
    'drop',
    'image/png',
    (await sharp(Buffer.from(png, 'base64')).jpeg().toBuffer()).toString('base64'),
  );
  await page.locator('.editor img[src^="data:image/jpeg"]').waitFor();
  web.model.script({ text: 'Looking', hold: never });
  await editor(page).press('Enter');
  await row(page, 'Looking').waitFor();
  expect(await row(page, 'A caption').locator('.picture').count()).toBe(2);

  for (const text of ['one', 'two', 'three']) await say(page, text, 'Control+Enter');
  await eventually(() => page.getByText('Steering').count()).toBe(3);
  await button(page, 'Stop').click();
  await typed(page).toBe('one\n\ntwo\n\nthree');

  await give(page, 'drop');
  await page.locator('.editor img').waitFor();
  const { id: other } = await web.client.sessions.create({ projectId: web.projectId });
  await page.close();
  const second = await web.open({ session: other });
  await editor(second).fill('This one stays');
  const stored = () =>
    second.evaluate(async () => {
      const done = (request) =>
        new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
      const store = (await done(indexedDB.open('troupe-drafts'))).transaction('images').objectStore('images');
      const drafts = Object.keys(localStorage).filter((key) => key.startsWith('troupe.draft.'));
      return [drafts.map((key) => key.split('.').at(-1)), await done(store.count())];
    });
  expect(await stored()).toEqual([expect.arrayContaining([web.sessionId, other]), 1]);
  await web.client.sessions.delete(web.sessionId);
  await eventually(stored).toEqual([[other], 0]);
});

test('what is typed for an agent outlives its dialog, an interrupt and a failed request', async () => {
  const web = await startWeb();
  const hold = gate();
  web.model.script({ text: 'At it', hold: never }, { status: 400, body: 'No', hold });
  const page = await web.open();
  const dialog = page.getByRole('dialog');
  const objective = dialog.getByLabel('Objective');
  const agent = page.getByRole('listitem', { name: '/root/audit' });
  await button(page, 'Agents').click();
  await button(page, 'New agent').click();
  await dialog.getByLabel('Name').fill('audit');
  await objective.fill('Audit it');
  await page.mouse.click(5, 5);
  await button(dialog, 'Start').click();
  await eventually(() => web.model.requests.length).toBe(1);

  await button(agent, 'Follow up').click();
  await objective.fill('The dates too');
  await button(dialog, 'Send').click();
  await agent.getByText('Steering The dates too').waitFor();
  await button(agent, 'Interrupt').click();
  await agent.getByText('Not sent The dates too').waitFor();
  await page.getByText('audit did not get your follow-up').waitFor();
  await agent.getByText('interrupted').waitFor();
  await button(agent, 'Follow up').click();
  await button(dialog, 'Send').click();
  await eventually(() => web.model.requests.length).toBe(2);
  expect(textOf(web.model.requests[1].messages.at(-1))).toContain('The dates too');

  await button(agent, 'Follow up').click();
  await objective.fill('And the times');
  await button(dialog, 'Send').click();
  await agent.getByText('Steering And the times').waitFor();
  await page.reload();
  hold.open();
  await button(page, 'Agents').click();
  await agent.getByText('Not sent And the times').waitFor();
  await button(agent, 'audit').click();
  await typed(page).toBe('And the times');
});

test('a long reply streams to its end, and a branch cut before a failure does not show that', async () => {
  const web = await startWeb();
  const hold = gate();
  const lines = Array.from({ length: 50 }, (_, at) =>
    chunk({ content: `${'word '.repeat(200)}part ${at}.\n\n` }),
  );
  web.model.script(
    { chunks: [...lines, chunk({}, 'stop')], hold },
    { text: 'A good reply', tools: [{ name: 'glob', input: { pattern: '*' } }] },
    { status: 400, body: 'No' },
  );
  const page = await web.open();
  const status = () => eventually(() => page.getByRole('status', { name: 'Activity' }).textContent());
  await say(page, 'Write a lot');
  await page.locator('[aria-busy=true]').getByText('part 49.').waitFor();
  hold.open();
  await row(page, 'Completed').getByText('part 49.').waitFor();
  expect(await page.getByText('Show more').count()).toBe(0);

  await say(page, 'Then fail');
  await status().toBe('Ready. The last turn failed.');
  await page.locator('.run-failed').waitFor();
  const fork = await web.open();
  await button(row(fork, 'A good reply'), 'Fork').click();
  await fork.waitForURL((url) => !url.hash.includes(web.sessionId));
  await row(fork, 'A good reply').waitFor();
  await fork.locator('.run-completed').waitFor();
  expect(await fork.locator('.run-failed').count()).toBe(0);

  await button(row(page, 'A good reply'), 'Rewind').click();
  await button(page.getByRole('dialog'), 'Rewind').click();
  await status().toBe('Ready.');
  expect(await page.locator('.run-failed').count()).toBe(0);
});

test('a workflow gets its text, and its pause, misfit, wait and refusal are shown as they are', async () => {
  const web = await startWeb();
  const steps = `[{ id: find, prompt: "Find $ARGUMENTS, {{args.depth}}.", outputSchema: { type: array }, approval: true }]`;
  save(web.cli.workDir, '.troupe/workflows/audit.yaml', `args: { depth: shallow }\nsteps: ${steps}`);
  const page = await web.open();
  const card = (name: string) => page.getByRole('region', { name: `Workflow ${name}`, exact: true });
  await button(page, 'Workflows').click();
  await button(page, 'Start…').click();
  await page.getByLabel('Arguments').fill('the leaks');
  await button(page, 'Start').click();
  await button(page, 'Pause').click();
  await button(page, 'Resume').waitFor();
  const [asked] = await web.client.interactions.list({});
  expect(await web.client.inspect.explain(web.sessionId)).toMatchObject({ since: asked.createdAt });
  await web.client.interactions.respond(asked.requestId, {
    kind: 'permission',
    decision: { type: 'allow_once' },
  });
  await page.getByText('Ready. Paused: audit.').waitFor();
  await eventually(() => page.locator('.spinner, .at-work, .mark-working').count()).toBe(0);
  await button(page, 'Resume').click();
  await row(page, 'ended as failed').waitFor();
  expect(textOf(web.model.requests[0].messages.at(-1))).toContain('Find the leaks, shallow.');
  await button(page, 'Agents').click();
  await page.getByRole('listitem', { name: '/root/audit/find' }).locator('[data-state=failed]').waitFor();

  const definition = { name: 'newer', steps: [{ id: 'a', prompt: 'A' }] };
  await web.client.workflows.start({ sessionId: web.sessionId, requestId: 'newer', definition });
  await row(page, '"newer" completed').waitFor();
  await page.setViewportSize(narrow);
  await button(page, 'Close panel').click();
  await button(row(page, 'ended as failed'), 'Show its steps').click();
  await button(card('audit'), 'Resume').waitFor();
  expect(await card('newer').getByRole('button').getAttribute('aria-expanded')).toBe('false');

  web.cli.configure({ agents: { maxDepth: 1 } });
  await button(card('audit'), 'Resume').click();
  // A click waits until nothing covers its target.
  await page.getByRole('alert').getByText('would nest deeper').click();
});
