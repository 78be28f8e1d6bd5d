import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { mockServer } from '../support/mcp.ts';
import { axeFaults, touchFaults } from './audit.ts';
import { sidebar, useWeb, wide } from './browser.ts';
import { asks, button, editor, eventually, give, save } from './session-world.ts';

const startWeb = useWeb();
const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const todos = ['completed', 'in_progress', 'pending'].map((status) => ({ content: `Be ${status}`, status }));
const reply = `## Done\n\nSee [the docs](https://example.com) and \`a.js\`.\n\n| File |\n|---|\n| a.js |\n\n- [x] done\n\n\`\`\`js\n// ${'A long line. '.repeat(20)}\nconst a = f('one', 1);\n\`\`\``;
const questions = [{ question: 'Which?', options: [{ label: 'This' }, { label: 'That' }] }];
const write = (content: string) => ({ name: 'write', input: { path: 'a.js', content } });

/** A Project with something on every screen. */
async function furnish(options: Parameters<typeof startWeb>[0]) {
  const web = await startWeb({ ...options, config: { mcpServers: { mock: mockServer(), broken: {} } } });
  const { cli, model, client, projectId, sessionId } = web;
  execFileSync('git', ['init', '--quiet'], { cwd: cli.workDir, env: cli.env });
  save(cli.workDir, 'a.js', `const a = 0;\n${'// More.\n'.repeat(40)}`);
  save(cli.workDir, '.troupe/skills/ship/SKILL.md', 'Ship it.');
  save(
    cli.workDir,
    '.troupe/workflows/audit.yaml',
    'steps: [{ id: find, prompt: "Look in {{args.folder}}." }]',
  );
  await client.sessions.updateSettings(sessionId, { permissionMode: 'full-access' });
  model.script(
    {
      reasoning: 'Let me see.',
      tools: [
        { name: 'todo_write', input: { todos } },
        { name: 'read', input: { path: 'a.js' } },
      ],
    },
    { tools: [write('const a = 1;\n'), { name: 'remember', input: { text: 'Staging is on 4711.' } }] },
    { text: reply },
    { text: '---\nname: release\ndescription: How to cut a release.\n---\nTag it.' },
  );
  await client.runs.await((await web.submit('Change the file')).runId ?? '');
  await client.runs.await((await client.learning.review({ sessionId, requestId: randomUUID() })).runId);
  await client.memory.remember(projectId, { text: 'Tests need Docker.' });
  await client.registrations.upsert({ registrationId: 'echo', command: 'echo' });
  await client.sessions.updateSettings(sessionId, asks.config);
  return web;
}

test.each([
  ['wide', { viewport: wide }],
  ['on a phone', phone],
])(
  'the main screens have no serious fault, in light and dark: %s',
  { timeout: 400_000 },
  async (size, options) => {
    const web = await furnish(options);
    const { client, model, sessionId } = web;
    const page = await web.open();
    const isPhone = options === phone;
    const dialog = page.getByRole('dialog');
    const faults = new Map<string, string>();

    async function check(screen: string, shown: Locator) {
      await shown.first().waitFor();
      const found = [...(await axeFaults(page)), ...(isPhone ? await touchFaults(page) : [])];
      for (const fault of found) if (!faults.has(fault)) faults.set(fault, screen);
      if (process.env.SHOTS)
        await page.screenshot({ path: `${process.env.SHOTS}/${size}-${screen.replace(/\W/g, '')}.png` });
    }
    async function checkDialog(opener: Locator, inside?: () => Promise<unknown>) {
      await opener.first().click();
      await inside?.();
      await check(await dialog.getByRole('heading').first().innerText(), dialog);
      await button(dialog, 'Close').last().click();
      await dialog.waitFor({ state: 'detached' });
    }
    async function checkReview() {
      await button(page, 'Comment on line 1').first().click();
      await page.keyboard.type('Why?');
      await check('a comment', button(page, 'Send 1 comment'));
      if (isPhone) await page.getByRole('button', { name: /^\d+ files$/ }).click();
      await check('the changed files', page.getByRole('navigation', { name: 'Files' }));
      await button(page, 'Commit…').click();
      await page.locator('.review-offer .fold-summary').last().click();
      await check('a commit', page.locator('.review-offer .review-cell'));
    }
    async function inSidebar(name: string) {
      if (!(await sidebar(page).isVisible())) await page.locator('#sidebar-button').click();
      return sidebar(page).getByRole('button', { name });
    }

    await page.locator('.hljs-keyword').waitFor();
    const folded = page.locator('.transcript .fold-summary[aria-expanded=false]');
    while (await folded.count()) await folded.first().click();
    await check('a Session', page.locator('.receipt'));
    for (const name of ['Rename', 'Delete']) {
      if (isPhone) await button(page, 'More').click();
      await checkDialog(button(page, name));
    }
    await checkDialog(page.getByRole('button', { name: 'Model:' }));
    await checkDialog(page.getByRole('button', { name: 'Rewind' }));
    await editor(page).fill('/');
    await check('completions', page.getByRole('listbox').getByRole('option'));
    await editor(page).fill('/stats ');
    await button(page, 'Run').click();
    await give(page, 'paste');
    await button(page, 'Remove image').waitFor();
    await check("a command's output", page.locator('.command-card'));
    await page.locator('.command-card').getByRole('button').first().click();
    await button(page, 'Remove image').click();

    for (const opener of await page.locator('.panel-buttons > button').all()) {
      const [title = ''] = (await opener.innerText()).split(/\s/);
      await opener.click();
      await check(title, page.locator('.side-panel-body > *'));
      if (title === 'Agents') await checkDialog(page.getByRole('button', { name: 'New agent' }));
      if (title === 'Workflows') await checkDialog(button(page, 'Start…'));
      if (title === 'Changes') await checkReview();
      await button(page, 'Close panel').click();
    }

    model.script(
      { tools: [write('const a = 2;\n')] },
      { tools: [{ name: 'ask_user', input: { questions } }] },
    );
    await web.submit('Once more');
    await eventually(() => client.interactions.list({ sessionId })).toHaveLength(1);
    await web.submit('And then this');
    await check('a permission', button(page, 'Allow once'));
    await button(page, 'Allow once').click();
    await check('a question', page.getByRole('radio'));

    await button(page, 'Inspector').click();
    await page.getByRole('treeitem').first().waitFor();
    await check('the inspector', page.locator('.chart-state'));
    await button(page, 'Inspector').click();

    await check('the sidebar', await inSidebar('Search'));
    await checkDialog(await inSidebar('Search'), async () => {
      await page.keyboard.type('file');
      await dialog.getByText('Change the').first().waitFor();
    });
    for (const name of [
      'Devices',
      'Preferences',
      'Add a Project',
      ...(isPhone ? [] : ['Keyboard shortcuts']),
    ])
      await checkDialog(await inSidebar(name));

    await inSidebar('Search');
    await sidebar(page).getByRole('link', { name: 'Troupe' }).click();
    await check('the start', page.getByRole('main').getByText('Change the file'));

    save(web.cli.workDir, '.mcp.json', JSON.stringify({ mcpServers: { theirs: { command: 'true' } } }));
    await page.goto(`${web.origin()}/#project=${web.projectId}`);
    const openers = {
      Skills: [],
      MCP: ['Add a server…', 'Remove…'],
      Memory: ['Forget…'],
      Lessons: ['Draft a lesson…'],
      'Outside agents': ['Add an agent…'],
      Config: ['Edit…', 'Providers and keys…', 'Choose the default…'],
      Permissions: ['Trust…'],
    };
    const tabs = page.getByRole('navigation', { name: 'Project' }).getByRole('link');
    await eventually(() => tabs.allInnerTexts()).toEqual(Object.keys(openers));
    for (const [tab, names] of Object.entries(openers)) {
      await tabs.getByText(tab).click();
      for (const name of names) await checkDialog(button(page, name));
      if (tab === 'Config') {
        await button(page, 'Providers and keys…').click();
        await button(dialog, 'Add a provider').click();
        await check('a provider', dialog.getByRole('heading', { name: 'Set up a provider' }));
        await button(dialog, 'Cancel').click();
        await checkDialog(dialog.getByRole('heading', { name: 'Providers' }));
      }
      await check(tab, page.locator('.project-card'));
    }

    expect([...faults].map(([fault, screen]) => `${screen}: ${fault}`)).toEqual([]);
  },
);
