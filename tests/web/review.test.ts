import { chmodSync, writeFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test, vi } from 'vitest';
import { bash } from '../support/changed-project.ts';
import { checkout } from '../support/worktrees.ts';
import { axeFaults, touchFaults } from './audit.ts';
import { useWeb } from './browser.ts';
import { button, eventually, row, say } from './session-world.ts';

vi.setConfig({ testTimeout: 120_000 });
const startWeb = useWeb();
const text = (locator) => eventually(async () => (await locator.innerText()).replace(/\s+/g, ' '));
const numbered = (count: number) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');
const fileIn = (page: Page, path: string) => page.locator(`.review-file[data-key$=" ${path}"]`);
const box = (page: Page, lines: string) =>
  page.getByRole('textbox', { name: `Comment on ${lines}`, exact: true });

function repository(workDir: string, files: Record<string, string>) {
  const repo = checkout(workDir);
  for (const [path, content] of Object.entries(files)) repo.put(path, content);
  repo.init();
  repo.git('config', 'user.name', 'Person');
  repo.git('config', 'user.email', 'person@example.invalid');
  return repo;
}

test('comments by mouse and keys outlive the panel, a reload, a moved diff and a failed send, and go as one message', async () => {
  const web = await startWeb();
  const repo = repository(web.cli.workDir, { 'src/a.ts': numbered(9), b: 'one\n' });
  const edited = numbered(9).replace('line 4\nline 5\n', 'four ```\nfive\n');
  repo.put('src/a.ts', edited);
  repo.put('b', 'two\n');
  const page = await web.open();
  await button(page, 'Changes').click();
  const a = fileIn(page, 'src/a.ts');
  await text(page.getByRole('navigation', { name: 'Files' })).toContain('a.ts +2 −2 modified src/');
  await text(a.locator('.review-row').nth(4)).toBe('4 -line 4 4 +four ```');

  await button(a, 'Comment on line 5').click();
  await page.keyboard.type('Why words?');
  await button(a, 'Comment on line 4').click({ modifiers: ['Shift'] });
  await page.keyboard.press('Escape');
  for (const key of ['ArrowLeft', 'Shift+ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type('Keep these.');
  await button(fileIn(page, 'b'), 'Comment on line 1').click();
  await page.keyboard.type('Not two.');
  expect(await axeFaults(page)).toEqual([]);

  await button(page, 'Close panel').click();
  await page.reload();
  await button(page, 'Changes').click();
  expect(await box(page, 'old lines 5–6').inputValue()).toBe('Keep these.');
  repo.put('src/a.ts', `first\n${edited}`);
  repo.put('b', 'three\n');
  await button(page, 'Refresh').click();
  expect(await box(page, 'lines 5–6').inputValue()).toBe('Why words?');
  expect(await box(page, 'b, line 1').inputValue()).toBe('Not two.');
  await button(page, 'Side by side').click();
  await text(a.locator('.review-row').nth(5)).toBe('4 -line 4');

  await web.killHost();
  await page.locator('.session-pane[data-live=false]').waitFor();
  await button(page, 'Send 3 comments').click();
  await page.getByRole('alert').getByText('Your comments are kept').waitFor();
  await web.startHost();
  await page.locator('.session-pane[data-live=true]').waitFor();
  web.model.script({ text: 'Will do' });
  await button(page, 'Send 3 comments').click();
  await row(page, 'Will do').waitFor();
  const { items } = await web.client.sessions.readHistory(web.sessionId);
  expect(items.filter(({ type }) => type === 'user').map((item) => item.text.split('\n\n'))).toEqual([
    [
      'I reviewed the changes, and have 3 comments.',
      'b, line 1 (as it was when I commented; it may have changed since):\n```\n1 +two\n```\nNot two.',
      'src/a.ts, old lines 5–6:\n```\n5 -line 5\n6  line 6\n```\nKeep these.',
      'src/a.ts, lines 5–6:\n````\n5 +four ```\n6 +five\n````\nWhy words?',
    ],
  ]);
  await button(page, 'Changes').click();
  await button(a, 'Comment on line 5').waitFor();
  expect(await page.locator('.review-comment').count()).toBe(0);

  await button(a, 'Comment on line 5').click();
  await page.keyboard.type('Goes with its Session.');
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  expect(await stored()).toContain('Goes with');
  await web.client.sessions.delete(web.sessionId);
  await page.reload();
  await eventually(stored).not.toContain('Goes with');
});

test('on a phone, odd files are shown as they are, and a finger picks a range', async () => {
  const viewport = { width: 360, height: 740 };
  const web = await startWeb({ viewport, hasTouch: true, isMobile: true });
  const repo = repository(web.cli.workDir, {
    ...{ crlf: 'a\r\nb\r\n', ends: 'a\nb\n', dashes: '-- a\nsame\n', gone: 'bye\n' },
    ...{ before: 'moved\n', mode: 'a\n', newline: 'a\n' },
  });
  repo.git('mv', 'before', 'after');
  repo.git('rm', 'gone');
  chmodSync(repo.at('mode'), 0o755);
  writeFileSync(repo.at('binary'), Buffer.from([0, 1, 2]));
  const now = {
    ...{ crlf: 'a\r\nc\r\n', ends: 'a\r\nb\n', dashes: '++ b\nsame\n', newline: 'a', empty: '' },
    ...{ control: '\ufeff<b>\x1b[2J\u202e\n', long: `${'x'.repeat(3000)}\n`, zhuge: numbered(400_000) },
  };
  for (const [path, content] of Object.entries(now)) repo.put(path, content);
  const page = await web.open();
  await button(page, 'Changes').tap();
  async function jump(path: string) {
    await button(page, '13 files').tap();
    await page.getByRole('navigation', { name: 'Files' }).getByTitle(path, { exact: true }).tap();
    return fileIn(page, path);
  }
  const shown = {
    after: 'Renamed from before, with the same content.',
    binary: 'It is binary',
    control: '+<U+FEFF><b>␛[2J<U+202E>',
    crlf: '2 -b 2 +c These lines end with CRLF.',
    dashes: '+1 −1 @@ -1,2 +1,2 @@ 1 --- a 1 +++ b 2 same',
    empty: 'It is empty.',
    ends: '1 -a 1 +a␍ 2 b',
    gone: 'deleted +0 −1',
    long: 'x… 2,000 more characters',
    mode: 'Its mode was 644. Its mode is now 755.',
    newline: '1 -a 1 +ano newline at the end',
    zhuge: 'or more @@ -0,0 +1,400000 @@ 1 +line 1',
  };
  for (const [path, words] of Object.entries(shown)) await text(await jump(path)).toContain(words);
  expect(await page.locator('.review-row').count()).toBeLessThan(400);
  await page.locator('.review-files').evaluate((files) => files.scrollTo(0, files.scrollHeight));
  await page.getByText('The rest of this diff is left out.').waitFor();

  const dashes = await jump('dashes');
  await button(dashes, 'Comment on old line 1').tap();
  await button(dashes, 'Range').tap();
  await button(dashes, 'Comment on line 1').tap();
  await box(page, 'old line 1 and line 1').fill('Both');
  await button(page, 'Send 1 comment').waitFor();
  expect(await page.locator('.review-files').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  expect([...(await axeFaults(page)), ...(await touchFaults(page))]).toEqual([]);
});

test("a commit takes what was shown and ticked, tells of a hook's refusal, and a worktree is merged from there", async () => {
  const web = await startWeb({ config: { permissionMode: 'ask' } });
  const main = repository(web.cli.workDir, { a: 'one\n', b: 'one\n' });
  const { id, worktree } = await web.client.sessions.create({ projectId: web.projectId, worktree: true });
  const own = checkout(worktree.root);
  main.put(
    '.git/hooks/commit-msg',
    '#!/bin/sh\ngrep -q Mend "$1" || { echo "Say what it mends"; exit 1; }\n',
  );
  chmodSync(main.at('.git/hooks/commit-msg'), 0o755);
  web.model.script(bash('echo two > a'), { text: 'Done' });
  const page = await web.open({ session: id });
  const allow = () => button(page, 'Allow once').click();
  await say(page, 'Change a');
  await allow();
  await row(page, 'Completed').waitFor();
  own.put('b', 'mine\n');
  await button(page, 'Changes').click();
  await button(page, 'Commit…').click();
  const form = page.getByRole('form', { name: 'Commit' });
  await text(form).toMatch(/a \+1 −1 b not by this Session/);
  await page.keyboard.type('Two');
  own.put('a', 'three\n');
  await button(form, 'Commit 1 file').click();
  await text(form.getByRole('alert')).toContain('changed since it was shown: a');
  own.put('a', 'two\n');
  await button(form, 'Commit 1 file').click();
  await text(form.getByRole('status')).toMatch(/waits for your answer.*runs git commit/);
  await allow();
  await text(form.getByRole('alert')).toBe('Nothing was committed. Git said: Say what it mends');
  expect(await axeFaults(page)).toEqual([]);

  await page.reload();
  await button(page, 'Changes').click();
  await button(page, 'Commit…').click();
  expect(await form.getByRole('textbox').inputValue()).toBe('Two');
  await form.getByRole('textbox').fill('Mend a');
  await button(form, 'Commit 1 file').click();
  await allow();
  await page
    .getByRole('status')
    .getByText(/^Committed 1 file as \w{7}: Mend a$/)
    .waitFor();
  expect(own.git('status', '--short')).toBe(' M b');

  await button(page, 'Merge…').click();
  await text(page.getByRole('dialog')).toMatch(/commits all that is uncommitted.*1 file: b/);
  await button(page.getByRole('dialog'), 'Merge').click();
  await page.getByText('Merged 2 commits into main.').waitFor();
  expect([main.read('a'), main.read('b')]).toEqual(['two\n', 'mine\n']);
  await button(page, 'Done').click();

  await button(page, 'Close panel').click();
  own.put('c', 'new\n');
  await say(page, '/commit Mend c');
  await button(page, 'c added not by this Session').click();
  await page.locator('.command-card .primary').click();
  await allow();
  await eventually(() => own.git('log', '-1', '--format=%s')).toBe('Mend c');
});
