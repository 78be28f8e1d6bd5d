import { expect, test } from 'vitest';
import { gate } from '../support/host.ts';
import { mockAgent, steps } from '../support/outside.ts';
import { narrow, useWeb } from './browser.ts';
import { asks, button, eventually, never, row, say } from './session-world.ts';

const startWeb = useWeb();
const slow = { timeout: 90_000 };

test('an agent is spawned, asks in its own name, is followed up, interrupted and read', slow, async () => {
  const web = await startWeb(asks);
  const page = await web.open();
  const dialog = page.getByRole('dialog');
  const agent = page.getByRole('listitem', { name: '/root/date-audit', exact: true });
  web.model.script(
    { tools: [{ name: 'write', input: { path: 'a.txt', content: 'a' } }] },
    { tools: [{ name: 'agent_send', input: { actorPath: '/root', text: 'Found <b>three</b>.' } }] },
    { text: 'Audited.' },
    { text: 'Looking', hold: never },
  );
  await button(page, 'Agents').click();
  await button(page, 'New agent').click();
  await dialog.getByLabel('Name').fill('a/b');
  await dialog.getByLabel('Objective').fill('Audit the dates');
  await button(dialog, 'Start').click();
  await dialog.getByRole('alert').getByText('up to 48 letters').waitFor();
  await dialog.getByLabel('Name').fill('date audit');
  await button(dialog, 'Start').click();

  const prompt = page.getByRole('region', { name: 'Allow write?' });
  await prompt.getByText('Asked by /root/date-audit').waitFor();
  await agent.getByText('waiting').waitFor();
  await button(prompt, 'Allow once').click();
  await agent.getByText('completed').waitFor();

  await button(agent, 'Follow up').click();
  await dialog.getByLabel('Objective').fill('And the times');
  await button(dialog, 'Send').click();
  await eventually(() => web.model.requests.length).toBe(4);
  await button(agent, 'Interrupt').click();
  await agent.getByText('interrupted').waitFor();

  await page.setViewportSize(narrow);
  await button(agent, 'date-audit').click();
  await row(page, 'And the times').waitFor();
  expect(await page.getByRole('button', { name: /^(Fork|Retry|Rewind|Delete)$/ }).count()).toBe(0);
  await button(page, 'Back to the Session').click();
  await page.getByText('What shall we work on?').waitFor();
  await say(page, 'Any news?');
  const message = page.getByRole('article', { name: 'Message' });
  await message.getByText('Found <b>three</b>.').waitFor();
  await button(message, '/root/date-audit').click();
  await row(page, 'Audited.').waitFor();
});

test("an outside agent's calls are shown as its own report", slow, async () => {
  const web = await startWeb();
  await web.client.registrations.upsert({ registrationId: 'mock', ...mockAgent() });
  const page = await web.open();
  const call = {
    toolCallId: 'a',
    kind: 'execute',
    title: 'make check',
    status: 'failed',
    rawOutput: 'No rule',
  };
  await button(page, 'Agents').click();
  await button(page, 'New agent').click();
  await page.getByLabel('Name', { exact: true }).fill('other');
  await page.getByLabel('Objective').fill(steps({ call }, { say: 'It failed.' }));
  await page.getByLabel('Done by').selectOption('mock');
  await button(page, 'Start').click();
  await page.getByRole('listitem', { name: '/root/other' }).getByText('outside: mock').waitFor();
  await button(page, 'other').click();
  await page.getByRole('article', { name: 'Tool call' }).getByText('Troupe did not run it.').waitFor();
});

test('a named agent is started from the form and by /spawn, and shown by its name', slow, async () => {
  const web = await startWeb();
  web.cli.write('.troupe/agents/auditor.md', '---\nmodel: sonnet\n---\nYou audit.');
  const page = await web.open();
  await say(page, '/spawn @auditor Check it');
  await page.getByText(/check-it is at work.*asks for the model sonnet/).waitFor();
  await button(page, 'Agents').click();
  await button(page, 'New agent').click();
  await page.getByLabel('Name', { exact: true }).fill('other');
  await page.getByLabel('Objective').fill('Look.');
  await page.getByLabel('Done by').selectOption('@explore');
  await button(page, 'Start').click();
  await page.getByRole('listitem', { name: '/root/other' }).getByText('explore').waitFor();
  await page.getByRole('listitem', { name: '/root/check-it' }).getByText('auditor').waitFor();
});

test("the inspector has a Session's agents, and shows a failed command as failed", slow, async () => {
  const web = await startWeb();
  const hold = gate();
  web.model.script(
    { tools: [{ name: 'agent_spawn', input: { taskName: 'tests', objective: 'Run them' } }] },
    { tools: [{ name: 'bash', input: { command: 'exit 3' } }] },
    { text: 'They fail.', hold },
  );
  const page = await web.open({ inspector: '1' });
  const tree = () => eventually(() => page.getByRole('treeitem').allTextContents());
  await say(page, 'Test it');
  await tree().toContain('Agent tests running');
  await page.getByRole('treeitem', { name: /^Agent tests/ }).press('Enter');
  await tree().toContain('Tool call bash exit 3 failed');
  const span = page.locator('.inspector-span', { hasText: 'exit 3' });
  expect(await span.getAttribute('data-tone')).toBe('danger');

  hold.open();
  await page.keyboard.press('Home');
  await page.keyboard.press('Enter');
  await tree().toContain('Agent tests completed');
});
