import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { gate } from '../support/host.ts';
import { textOf } from '../support/mock-model.ts';
import { narrow, useWeb } from './browser.ts';
import { button, editor, eventually, never, row, save } from './session-world.ts';

const startWeb = useWeb();
const slow = { timeout: 120_000 };

const audit = `description: Find bugs, and fix them
args: { depth: shallow }
steps:
  - { id: find, prompt: "List the bugs in {{args.folder}}, {{args.depth}}.", outputSchema: { type: array } }
  - { id: fix, prompt: Fix those bugs., needs: [find], approval: May I change the code? }
  - { id: report, prompt: Sum it up., needs: [fix] }
`;

const stepOf = (page: Page, id: string) => page.getByRole('listitem', { name: `Step ${id}` });
const states = (page: Page) =>
  eventually(() =>
    page.locator('.workflow .work-state').evaluateAll((all) => all.map((it) => it.dataset.state).join(' ')),
  );

test('a workflow is started with args, paused, approved and read, and its chart is lit', slow, async () => {
  const web = await startWeb();
  save(web.cli.workDir, '.troupe/workflows/audit.yaml', audit);
  save(web.cli.workDir, '.troupe/workflows/loop.yaml', 'steps: [{ id: a, prompt: A, needs: [a] }]');
  const hold = gate();
  web.model.script({ text: '["<i>one</i>"]', hold }, { text: 'Fixed.' }, { text: 'All **good**.' });
  const page = await web.open();
  await button(page, 'Workflows').click();
  await page.getByRole('listitem').filter({ hasText: 'loop.yaml' }).getByText('form a cycle').waitFor();
  await button(page, 'Start…').click();
  await page.getByLabel('folder').fill('lib');
  await page.keyboard.press('Enter');
  await states(page).toBe('running running pending pending');
  await eventually(() => web.model.requests.length).toBe(1);
  expect(textOf(web.model.requests[0].messages.at(-1))).toContain('List the bugs in lib, shallow.');

  const inspector = await web.open({ inspector: '1' });
  const lit = () =>
    eventually(() =>
      inspector
        .locator('.chart-state[data-mark=active]:not([data-kind=parent])')
        .evaluateAll((all) => all.map((it) => it.dataset.state?.replace('steps.', '')).join(' ')),
    );
  await inspector.getByRole('treeitem', { name: 'Workflow audit running' }).click();
  await lit().toBe('flow.running find.running fix.pending report.pending');
  await button(page, 'Pause').click();
  await lit().toBe('flow.paused find.running fix.pending report.pending');
  hold.open();
  await lit().toBe('flow.paused find.completed fix.asking report.pending');
  await states(page).toBe('paused completed asking pending');
  await stepOf(page, 'find').getByRole('button').click();
  await stepOf(page, 'find').getByText('"<i>one</i>"').waitFor();

  await page.setViewportSize(narrow);
  await stepOf(page, 'fix').getByText('May I change the code?').waitFor();
  await button(stepOf(page, 'fix'), 'Approve').click();
  await states(page).toBe('paused completed ready pending');
  await button(page, 'Resume').click();
  await states(page).toBe('completed completed completed completed');
  await lit().toBe('flow.ended find.completed fix.completed report.completed');
  await inspector.getByRole('treeitem', { name: 'Workflow audit ended' }).waitFor();

  await inspector.getByRole('button', { name: /^Step fix/ }).click();
  await lit().toBe('flow.running find.completed fix.running report.pending');
  await inspector.getByText('Workflow: fix ready → running').waitFor();
});

test('after a crash a person chooses to run an unknown step again, and can stop it', slow, async () => {
  const web = await startWeb({ colorScheme: 'dark' });
  save(web.cli.workDir, '.troupe/workflows/audit.yaml', audit.replace(/, approval: .*\?/, ''));
  web.model.script({ text: '[]' }, { text: 'Half', hold: never }, { text: 'Again', hold: never });
  const page = await web.open();
  await editor(page).fill('/aud');
  await page.getByRole('option', { name: '/workflows audit folder=… [depth=…]' }).click();
  await page.keyboard.type('folder="my lib" depth=deep\n');
  await eventually(() => web.model.requests.length).toBe(2);
  expect(textOf(web.model.requests[0].messages.at(-1))).toContain('List the bugs in my lib, deep.');
  await states(page).toBe('running completed running pending');

  await web.killHost();
  await web.startHost();
  await states(page).toBe('unknown completed unknown skipped');
  await button(page, 'Close panel').click();
  await button(row(page, 'ended as unknown'), 'Show its steps').click();
  await button(page, 'Resume…').waitFor();
  await button(page, 'Resume…').click();
  await page.getByRole('dialog').getByText('their ends were not seen: fix').waitFor();
  await button(page, 'Run again').click();
  await states(page).toBe('running completed running pending');
  await eventually(() => web.model.requests.length).toBe(3);
  await button(page, 'Stop').click();
  await states(page).toBe('interrupted completed interrupted skipped');

  await button(page, 'Agents').click();
  await button(page, 'audit').click();
  await page.getByText('A workflow has no conversation.').waitFor();
  await button(page, 'Show its steps').waitFor();
});
