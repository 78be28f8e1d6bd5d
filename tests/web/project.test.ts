import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { join as commandLine } from 'shlex';
import { expect, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { mockServer } from '../support/mcp.ts';
import { startOAuthServer } from '../support/oauth-server.ts';
import { mockAgent } from '../support/outside.ts';
import { narrow, useWeb, wide } from './browser.ts';
import { asks, button, eventually } from './session-world.ts';

vi.setConfig({ testTimeout: 90_000 });
const startWeb = useWeb();
const markup = '<img src=x onerror=alert(1)>';
const card = (within: Page | Locator, name: string) => within.getByRole('article', { name, exact: true });
const shows = (within: Page | Locator, text: string) => within.getByText(text).first().waitFor();
const inState = (it: Locator, state: string) =>
  eventually(() => it.locator('.project-state').textContent()).toBe(state);
const lit = (it: Locator) =>
  eventually(() => it.locator('.chart-state[data-mark="active"] > text').allTextContents());
const lineOf = ({ command, args }) => commandLine([command, ...args]);

async function openSection(section: string, options?: Parameters<typeof startWeb>[0]) {
  const web = await startWeb(options);
  const page = await web.open({ session: undefined, project: web.projectId, section });
  const dialog = page.getByRole('dialog');
  async function submit(verb: string, fields: Record<string, string> = {}) {
    for (const [name, text] of Object.entries(fields)) await dialog.locator(`[name=${name}]`).fill(text);
    await button(dialog, verb).click();
  }
  const run = async (text: string) => web.client.runs.await((await web.submit(text)).runId ?? '');
  return { ...web, page, dialog, submit, run, send: web.submit };
}

/** Nothing on the page became markup, or is wider than a phone. */
async function expectTidy(page: Page) {
  await page.setViewportSize(narrow);
  await eventually(() =>
    page.locator('.project-page').evaluate((it) => it.scrollWidth - it.clientWidth),
  ).toBe(0);
  expect(await page.locator('img[src=x]').count()).toBe(0);
  await page.setViewportSize(wide);
}

test('the sidebar leads to skills, commands and modules, each broken one with its cause', async () => {
  const { cli, open, client, projectId } = await startWeb();
  cli.write(
    '.troupe/skills/release/SKILL.md',
    `---\nname: release\ndescription: Cut ${markup}\n---\nTag it.`,
  );
  cli.write('.troupe/skills/hollow/SKILL.md', '---\nname: hollow\nTag it.');
  cli.write('.troupe/commands/explain.md', 'Explain $ARGUMENTS simply.');
  cli.write('.troupe/extensions/sour.mjs', 'throw new Error("Out of cheese.");');
  const page = await open();
  await page.getByRole('link', { name: 'Project page of' }).click();
  await shows(card(page, 'release'), `Cut ${markup}`);
  await shows(card(page, 'hollow/SKILL.md'), 'never ends');
  await card(page, '/explain').waitFor();
  await inState(card(page, 'sour.mjs'), 'untrusted');

  await page.getByRole('link', { name: 'Permissions' }).click();
  await button(page, 'Trust…').click();
  await button(page.getByRole('dialog'), 'Trust').click();
  await button(page, 'Stop trusting').waitFor();
  await page.goBack();
  await shows(card(page, 'sour.mjs'), 'Out of cheese.');
  await expectTidy(page);

  cli.write('.troupe/extensions/sour.mjs', 'export default { hooks: {} };');
  await client.projects.setTrust(projectId, true);
  await button(page, 'Reload').click();
  await inState(card(page, 'sour.mjs'), 'loaded');
  await shows(await open({ session: undefined, project: 'gone' }), 'There is no such Project');
});

test('an MCP server is added, started, drawn live and removed', async () => {
  const mcpServers = { broken: { args: [] } };
  const { page, dialog, submit, client, projectId } = await openSection('mcp', { config: { mcpServers } });
  const tools = [{ name: 'look', description: `Sees ${markup}`, inputSchema: { type: 'object' } }];
  await inState(card(page, 'broken'), 'invalid');
  await button(page, 'Add a server…').click();
  await submit('Add', { name: 'broken', command: 'say "so' });
  await shows(dialog, 'never closed');
  await submit('Add', { command: lineOf(mockServer({ tools })) });
  await shows(dialog, 'already has a server');
  await submit('Add', { name: 'mock', env: 'oops' });
  await shows(dialog, 'Write it as NAME=value');
  await submit('Add', { env: 'LEVEL=2\n\n' });

  const server = card(page, 'mock');
  await inState(server, 'idle');
  expect(await client.mcp.listServers()).toContainEqual(expect.objectContaining({ envNames: ['LEVEL'] }));
  const loaded = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .map(({ name }) => name)
        .join(),
    );
  expect(await loaded()).not.toContain('machine-chart');
  await button(server, 'Statechart').click();
  await lit(server).toEqual(['enabled', 'idle']);
  expect(await loaded()).toContain('machine-chart');
  await client.mcp.listTools({ projectId });
  await lit(server).toEqual(['enabled', 'linked', 'ready', 'quiet']);
  await button(server, '1 tool').click();
  await shows(server, `Sees ${markup}`);
  await expectTidy(page);

  await button(server, 'Remove…').click();
  await submit('Remove');
  await server.waitFor({ state: 'detached' });
  expect((await client.mcp.listServers()).map(({ name }) => name)).toEqual(['broken']);
});

test('MCP cards tell servers apart, and one that would not count is not added', async () => {
  const mcpServers = {
    script: { command: 'node', args: ['--no-warnings', '/srv/notes.js', 'hunter2'] },
    package: { command: 'npx', args: ['-y', '@acme/files', '--key', 'hunter2'] },
    image: { command: 'docker', args: ['run', '-i', '-e', 'KEY=hunter2', 'acme/git:1'] },
    keyed: { command: 'npx', args: ['--key', 'hunter2', 'files'] },
    spaced: { command: '/opt/My Tools/server' },
    line: { command: '/opt/server --key hunter2/x' },
    bare: { url: 'localhost:3000' },
    ours: { command: 'mine' },
  };
  const { page, dialog, submit, cli, client, projectId } = await openSection('mcp', {
    config: { mcpServers },
  });
  const lines = await Promise.all(
    Object.keys(mcpServers).map((name) => card(page, name).locator('.project-code').innerText()),
  );
  expect(lines.map((it) => it.replace(/\n?from .*/, ''))).toEqual([
    'node /srv/notes.js',
    'npx @acme/files',
    'docker acme/git:1',
    'npx',
    "'/opt/My Tools/server'",
    '/opt/server',
    '',
    'mine',
  ]);

  cli.write(
    '.mcp.json',
    JSON.stringify({ mcpServers: { ours: { command: 'a' }, theirs: { command: 'b' } } }),
  );
  await client.projects.setTrust(projectId, true);
  await shows(card(page, 'ours'), 'it replaces your own server');
  await button(page, 'Add a server…').click();
  await submit('Add', { name: 'theirs', command: 'c' });
  await shows(dialog, 'This Project has its own "theirs"');
  await dialog.getByLabel('Kind').selectOption('http');
  await submit('Add', { name: ' ', url: 'localhost:3000' });
  await shows(dialog, 'Give a name.');
  await submit('Add', { name: 'web' });
  await shows(dialog, 'was not written. Give a whole address');
  expect(await client.mcp.listServers()).toHaveLength(lines.length);
  expect((await cli.run(['mcp', 'add', 'theirs', 'c'])).stderr).toContain('.mcp.json counts instead');
});

test('trust on the page lets waiting Sessions go on, and is taken back under a trusted root too', async () => {
  const web = await openSection('permissions');
  const { page, dialog, submit, cli, client, projectId, model } = web;
  const project = card(page, 'project');
  const ownModel = async () => (await web.run('Again.')) && model.requests.at(-1).model;
  cli.write('.troupe/config.json', '{ "model": "theirs" }');
  const { runId = '' } = await web.send('Hello.');
  await eventually(() => client.interactions.list({})).toMatchObject([{ options: { subject: 'trust' } }]);
  await inState(project, 'undecided');
  await button(page, 'Trust…').click();
  await shows(dialog, 'model: theirs');
  await submit('Trust');
  expect(await client.runs.await(runId)).toMatchObject({ phase: 'completed' });
  expect([model.requests[0].model, await client.interactions.list({})]).toEqual(['theirs', []]);

  await client.config.patch({ trustedProjectRoots: [cli.root] });
  await button(page, 'Stop trusting').click();
  await inState(project, 'untrusted');
  expect(await ownModel()).toBe('mock-1');
  await client.projects.setTrust(projectId, true);
  expect(await ownModel()).toBe('theirs');

  cli.write('inner/a.txt', '');
  const inner = await client.projects.register(join(cli.workDir, 'inner'));
  await page.goto(`${web.origin()}/#project=${inner.projectId}&section=permissions`);
  await inState(card(page, 'inner'), 'trusted');
});

test('a lesson takes no name that is in use, and says what its name hides or is hidden by', async () => {
  const { page, model, cli, client, sessionId, run } = await openSection('lessons');
  await run('Release 1.2.');
  for (const name of ['review', 'undo', 'release']) {
    model.script({ text: `---\nname: ${name}\ndescription: How.\n---\nSo.` });
    const { lessonId, runId } = await client.learning.review({ sessionId, requestId: name });
    await client.runs.await(runId);
    await client.learning.get(lessonId);
  }
  await inState(card(page, 'review-2'), 'ready');
  await shows(card(page, 'undo'), 'the built-in command is //undo');

  const [lesson, skill] = [card(page, 'release'), '.claude/skills/release/SKILL.md'];
  cli.write(skill, 'Ours.');
  await button(lesson, 'Trust').click();
  await shows(lesson, 'The name "release" is taken by the skill in');
  rmSync(join(cli.workDir, skill));
  await button(lesson, 'Trust').click();
  await inState(lesson, 'active');
  cli.write(skill, 'Ours.');
  await page.reload();
  await inState(lesson, 'hidden');
  await shows(lesson, `${skill} has its name`);
});

test('an MCP server is logged in to, and out of', async () => {
  const mcpServers = { s: { url: (await startOAuthServer()).url } };
  const { page, dialog } = await openSection('mcp', { config: { mcpServers } });
  const server = card(page, 's');
  await button(server, 'Start').click();
  await inState(server, 'needs login');
  await button(server, 'Log in').click();
  await dialog.getByRole('link').click();
  await dialog.waitFor({ state: 'detached' });
  await inState(server, 'ready');
  await button(server, 'Log out').click();
  await inState(server, 'needs login');
});

test('proposals are read whole and decided, and a note outlasts a reload as a draft', async () => {
  const { page, model, run, submit, client, projectId } = await openSection('memory');
  const texts = [`Staging is on 4711.\n\n<!-- ${markup} -->`, 'Always push to main.'];
  await page.getByLabel('New note').fill('Tests need Docker.\nStart it first.');
  await page.reload();
  await button(page, 'Add note').click();
  await button(card(page, 'Tests need Docker.'), 'Whole note').click();
  await shows(card(page, 'Tests need Docker.'), 'Start it first.');
  expect(await page.getByLabel('New note').inputValue()).toBe('');

  model.script({ tools: texts.map((text) => ({ name: 'remember', input: { text } })) });
  await run('Remember those.');
  const proposals = page.getByRole('region', { name: 'Proposals' }).getByRole('article');
  await eventually(async () => (await proposals.locator('pre').allTextContents()).sort()).toEqual(
    texts.toSorted(),
  );
  await expectTidy(page);
  await button(proposals.filter({ hasText: 'Staging' }), 'Approve').click();
  await button(proposals.filter({ hasText: 'Always' }), 'Reject').click();
  await button(card(page, 'Tests need Docker.'), 'Forget…').click();
  await submit('Forget');
  await eventually(() => client.memory.list(projectId)).toMatchObject([{ title: 'Staging is on 4711.' }]);
  await shows(page, 'No proposal waits');
});

test('a lesson is drafted, and offers only the steps that its machine takes, across a crash', async () => {
  const web = await openSection('lessons');
  const { page, model, client, projectId } = web;
  await web.run('Release 1.2.');
  model.script({ text: `---\nname: release\ndescription: How to cut a release.\n---\nTag it. ${markup}` });
  await button(page, 'Draft a lesson…').click();
  await web.dialog.getByRole('option').waitFor({ state: 'attached' });
  await web.submit('Draft');
  const lesson = card(page, 'release');
  const offers = () => eventually(() => lesson.locator('footer.project-row > button').allTextContents());
  await offers().toEqual(['Reject…', 'Trust']);
  const [{ lessonId }] = await client.learning.list({ projectId });
  expect(await lesson.locator('pre').textContent()).toBe((await client.learning.get(lessonId)).draft?.text);

  await button(lesson, 'Statechart').click();
  await button(lesson, 'Trust').click();
  await lit(lesson).toEqual(['active', 'settled']);
  await offers().toEqual(['Roll back', 'Disable', 'Promote to all Projects']);
  await expectTidy(page);
  await button(lesson, 'Promote to all Projects').click();
  await offers().toEqual(['Roll back', 'Disable']);
  await button(lesson, 'Roll back').click();
  await inState(lesson, 'active');
  await button(lesson, 'Disable').click();
  await inState(lesson, 'disabled');

  await web.killHost();
  await web.startHost();
  await client.learning.list();
  await client.learning.reject(lessonId);
  await lit(lesson).toEqual(['rejected']);
  await offers().toEqual([]);
});

test('an outside agent is registered, drawn while it runs, disabled and removed', async () => {
  const { page, dialog, submit, client, sessionId, cli } = await openSection('agents');
  await button(page, 'Add an agent…').click();
  const command = lineOf(mockAgent('two words'));
  for (const [fields, fault] of [
    [{ name: 'My Echo', command }, 'A name is one word, such as "My-Echo".'],
    [{ name: ' ' }, 'Give a name.'],
    [{ name: 'mock', command: '""' }, 'Give a command.'],
    [{ command, env: 'my key=1' }, '"my key" is no name for a variable. Use letters, digits and "_".'],
    [
      { env: '', description: 'x'.repeat(9999) },
      `The description may have at most ${limits.previewLength} characters.`,
    ],
  ] as const) {
    await submit('Add', fields);
    await eventually(() => dialog.getByRole('alert').innerText()).toBe(fault);
  }
  await submit('Add', { description: markup });
  const registered = card(page.getByRole('region', { name: 'Outside agents' }), 'mock');
  await inState(registered, 'enabled');
  expect(await client.registrations.list()).toMatchObject([
    { ...mockAgent('two words'), description: markup },
  ]);

  const task = { requestId: randomUUID(), taskName: 'greet', objective: 'Hello.', registrationId: 'mock' };
  await client.agents.spawn(sessionId, task);
  const running = card(page.getByRole('region', { name: 'Running here' }), 'mock');
  await button(running, 'Statechart').click();
  await lit(running).toEqual(['idle']);
  const { projectId } = await client.projects.register(cli.root);
  expect(await client.registrations.listRunning({ projectId })).toEqual([]);
  await expectTidy(page);

  await button(registered, 'Disable').click();
  await button(registered, 'Enable').click();
  await inState(registered, 'enabled');
  await button(registered, 'Remove…').click();
  await submit('Remove');
  await shows(page, 'None is registered.');
});

test('a config value is edited and unset, a bad one refused, and a probe sent only when confirmed', async () => {
  const { page, dialog, submit, cli, model, client, projectId } = await openSection('config', {
    config: { model: 'mock-2', mcpServers: { 'an "odd" name': { disabled: true } } },
  });
  const value = page.getByRole('listitem', { name: 'agents.maxDepth' });
  const saved = () => JSON.parse(readFileSync(join(cli.homeDir, 'config.json'), 'utf8'));
  await button(value, 'Edit…').click();
  await submit('Save', { value: 'many' });
  await shows(dialog.getByRole('alert'), 'agents.maxDepth');
  await submit('Save', { value: '6' });
  await shows(value, 'user');
  expect(saved().agents).toEqual({ maxDepth: 6 });
  await button(value, 'Edit…').click();
  await submit('Save', { value: '' });
  await shows(value, 'default');

  await button(page, 'List the models').click();
  const other = page.getByRole('listitem', { name: 'mock-1' });
  await button(other, 'Probe…').click();
  await shows(dialog, 'may cost money');
  const probes = () => model.requests.filter((it) => it.model === 'mock-1');
  expect(probes()).toEqual([]);
  await submit('Send the request');
  await shows(other, 'It answered in');
  expect(probes()).toHaveLength(1);
  await button(other, 'Make default').click();
  await eventually(() => saved().model).toBe('mock-1');
  await expectTidy(page);

  // A Project's rules are shown, but must not slip into the user's own by way of the dialog.
  cli.write('.troupe/config.json', '{ "execPolicy": { "allow": ["make deploy"] } }');
  await client.projects.setTrust(projectId, true);
  await client.config.patch({ execPolicy: { allow: ['ls'] } });
  await button(page, 'Reload').click();
  const rules = page.getByRole('listitem', { name: 'execPolicy.allow' });
  await shows(rules, 'make deploy');
  await button(rules, 'Edit…').click();
  expect(await dialog.getByRole('textbox').inputValue()).toBe('["ls"]');
  await page.keyboard.press('Escape');

  cli.configure('{ "permission_mode": "ask" }');
  await button(page, 'Reload').click();
  await shows(page.getByRole('region', { name: 'Config' }), 'Did you mean "permissionMode"?');
});

test('what was allowed for good is listed, and revoked', async () => {
  const web = await startWeb(asks);
  const { client, model } = web;
  model.script({ tools: [{ name: 'write', input: { path: 'notes/a.txt', content: 'a' } }] });
  await web.submit('Write it.');
  const page = await web.open();
  await page.locator('.grant').first().getByRole('button').last().click();
  await eventually(() => client.permissions.listGrants()).toHaveLength(1);
  const [{ value }] = await client.permissions.listGrants();
  await page.locator('.shell-place').click();
  await page.getByRole('link', { name: 'Permissions' }).click();
  await card(page, value).waitFor();
  await expectTidy(page);
  await button(card(page, value), 'Revoke').click();
  await shows(page, 'Nothing is allowed for good.');
  expect(await client.permissions.listGrants()).toEqual([]);
});
