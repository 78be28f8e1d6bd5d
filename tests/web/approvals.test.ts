import { randomUUID } from 'node:crypto';
import type { Page } from 'playwright-core';
import { expect, test, vi } from 'vitest';
import { textOf } from '../support/mock-model.ts';
import { sidebar, useWeb } from './browser.ts';
import { asks, button, eventually, say, typed } from './session-world.ts';

vi.setConfig({ testTimeout: 120_000 });
const startWeb = useWeb();
const sizes = [
  { width: 360, height: 640 },
  { width: 640, height: 360 },
  { width: 1280, height: 800 },
];
const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at + 1)).join('\n');

/** At each size no part of a prompt is cut, and its last line is in sight above its buttons. */
async function expectWhole(page: Page, count: number) {
  await eventually(() => page.locator('.prompt').count()).toBe(count);
  for (const size of sizes) {
    await page.setViewportSize(size);
    const faults = await page.locator('.prompt').evaluateAll((cards) =>
      cards.flatMap((card) => {
        const [subject, foot] = ['.prompt-subject', '.prompt-foot'].map((it) => card.querySelector(it));
        const cut = [card, subject, ...subject.querySelectorAll('pre, .table')].filter(
          (it) => it.scrollHeight > it.clientHeight + 1 || it.scrollWidth > it.clientWidth + 1,
        );
        card.scrollIntoView({ block: 'start' });
        const isCovered = foot.getBoundingClientRect().top < subject.getBoundingClientRect().bottom;
        foot.scrollIntoView({ block: 'end' });
        const isSeen = (element: Element) => {
          const { left, bottom } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 16, bottom - 12));
        };
        const hidden = [subject, foot.querySelector('.primary')].filter((it) => !isSeen(it));
        return [...cut, ...hidden, ...(isCovered ? [foot] : [])].map((it) => it.outerHTML.slice(0, 60));
      }),
    );
    expect(faults, JSON.stringify(size)).toEqual([]);
  }
}

test('a long command, a plan and five steps are whole at any size, and no note is lost', async () => {
  const { open, model, client, sessionId, submit } = await startWeb(asks);
  const todos = ['Read', 'Write', 'Check', 'Ship'].map((content) => ({ content, status: 'pending' }));
  const command = lines(14, (at) => `echo ${'a-long-word-'.repeat(6)}${at}`);
  const plan = `${lines(12, (at) => `${at}. Step ${at}, which takes some words to say.`)}\n\n\`\`\`\n${'wide '.repeat(40)}\n\`\`\``;
  const bash = { name: 'bash', input: { command } };
  model.script(
    { tools: [{ name: 'todo_write', input: { todos } }, bash] },
    { tools: [bash] },
    { text: 'Ran.' },
    { tools: [{ name: 'exit_plan_mode', input: { plan } }] },
    { text: 'Carried out.' },
  );
  const page = await open();
  await say(page, 'Go');
  await button(page, 'Allow once').waitFor();
  await submit('For later');
  await page.getByRole('button', { name: /^Todo/ }).click();
  await expectWhole(page, 1);

  await page.getByLabel('What instead?').fill('Be quick');
  await button(page, 'Allow once').click();
  await typed(page).toBe('Be quick');
  await eventually(() => model.requests.length).toBe(2);
  await eventually(() => page.getByLabel('What instead?').inputValue()).toBe('');
  await page.getByLabel('What instead?').fill('Half a thought');
  const [{ requestId }] = await client.interactions.list({ sessionId });
  const answer = (decision) => client.interactions.respond(requestId, { kind: 'permission', decision });
  await expect(answer({ type: 'allow_once', note: 'Unread' })).rejects.toThrow('Only the approval of a plan');
  await answer({ type: 'reject' });
  await typed(page).toBe('Half a thought\n\nBe quick');
  await page.getByText('Ran.', { exact: true }).waitFor();

  await client.sessions.updateSettings(sessionId, { permissionMode: 'plan' });
  await say(page, 'Plan');
  await button(page, 'Approve the plan').waitFor();
  await expectWhole(page, 1);
  await page.getByLabel('A note').fill('Skip step 7');
  await button(page, 'Approve the plan').click();
  await page.getByText('Carried out.', { exact: true }).waitFor();
  expect(textOf(model.requests[4].messages.at(-1))).toMatch(/approved.*Skip step 7/);
  await typed(page).toBe('');

  const prompt = lines(4, (at) => `Line ${at} of what this step is told.`);
  const steps = [...'abcde'].map((id) => ({ id, prompt, approval: true }));
  await client.workflows.start({ sessionId, requestId: randomUUID(), definition: { name: 'five', steps } });
  await expectWhole(page, 5);
  await page.getByText('Waiting for you to approve a step for /root/five (5 times).').first().waitFor();
  await sidebar(page).getByRole('link', { name: 'Troupe' }).click();
  await page.locator('.inbox .prompt').first().waitFor();
  await expectWhole(page, 5);
});
