import { execFileSync } from 'node:child_process';
import { test } from 'vitest';
import { slashCommands } from '../../src/client/commands/table.ts';
import { textOf } from '../support/mock-model.ts';
import { narrow, useWeb } from './browser.ts';
import { button, editor, eventually, pane, row, save, say, typed } from './session-world.ts';

const startWeb = useWeb();
const slow = { timeout: 90_000 };

test('`/` offers commands and skills, and the model gets what they stand for', slow, async () => {
  const web = await startWeb();
  const { workDir } = web.cli;
  const head = '---\ndescription: Explain <b>simply</b>\nargument-hint: <topic>\n---\n';
  save(workDir, '.troupe/commands/explain.md', `${head}Explain $ARGUMENTS to a child.`);
  save(workDir, '.troupe/skills/deploy/SKILL.md', '---\ndescription: Ship it\n---\nRun the deploy.');
  save(workDir, '.troupe/skills/inner/SKILL.md', '---\ndescription: No\nuser-invocable: false\n---\nNo.');
  save(workDir, 'AGENTS.md', 'Be very brief.');
  execFileSync('git', ['init', '-q'], { cwd: workDir });
  const page = await web.open();
  const options = page.getByRole('listbox').getByRole('option');
  const asked = () => eventually(() => textOf(web.model.requests.at(-1)?.messages.at(-1) ?? {}));

  await editor(page).fill('/');
  const builtIns = slashCommands.filter(({ only }) => only !== 'terminal').map(({ name }) => name);
  const names = ['deploy', 'explain', 'init', 'review', 'review-lean', ...builtIns].sort((a, b) =>
    a.localeCompare(b),
  );
  await eventually(() => options.locator('b').allInnerTexts()).toEqual(names.map((name) => `/${name}`));
  for (let at = 0; at < names.indexOf('explain'); at++) await editor(page).press('ArrowDown');
  await editor(page).press('Enter');
  await typed(page).toBe('/explain ');
  await page.getByText('/explain <topic>Explain <b>simply</b>').waitFor();
  await page.keyboard.type('actors\n');
  await asked().toBe('Explain actors to a child.');
  await button(row(page, '/explain actors'), 'What the model got').click();
  await row(page, '/explain actors').getByText('Explain actors to a child.').waitFor();

  await say(page, '/review naming');
  await asked().toMatch(/^Review the uncommitted changes.*The user adds: naming/s);
  await say(page, '/review-lean');
  await asked().toMatch(/for what can go.*Be very brief/s);

  await say(page, '/tmp is full');
  await page.getByRole('alert').getByText('There is no /tmp.').waitFor();
  await typed(page).toBe('/tmp is full');
  await say(page, ' /tmp is full');
  await asked().toContain('/tmp is full');

  await page.setViewportSize(narrow);
  await editor(page).fill('/rev');
  await eventually(() => options.count()).toBe(2);
  await editor(page).press('Escape');
  await eventually(() => options.count()).toBe(0);
});

test('a drafted lesson and a proposed note each lead to where they are decided', slow, async () => {
  const web = await startWeb();
  web.model.script(
    { tools: [{ name: 'remember', input: { text: 'Tests run with make check.' } }] },
    { text: 'Noted.' },
    { text: '---\nname: run-tests\ndescription: How to run the tests\n---\nUse make check.' },
  );
  const page = await web.open();
  await say(page, 'Run the tests');
  await row(page, 'Noted.').getByText('Completed').waitFor();
  await say(page, '/learn');
  for (const [notice, subject] of [
    ['The drafted lesson "run-tests" waits', 'How to run the tests'],
    ['A proposed note waits', 'Tests run with make check.'],
  ]) {
    await row(page, notice).waitFor();
    await row(page, notice).getByRole('link', { name: 'Review it' }).click();
    await pane(page).waitFor({ state: 'detached' });
    await page.getByText(subject).first().waitFor();
    await page.goBack();
  }
});
