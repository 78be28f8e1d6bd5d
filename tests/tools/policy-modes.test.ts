import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { permissionModes } from '../../src/contract/settings.ts';
import { needs } from '../support/needs.ts';
import { noBackend, rules, sandbox, world } from './policy-world.ts';

/** `classify` is a question that a classifier may answer; `box` means in the sandbox. */
function outcome(verdict) {
  const decision = verdict.classify ? 'classify' : verdict.decision;
  return verdict.sandbox?.observation.state === 'applied' ? `${decision}-box` : decision;
}

function table(rows: [string, (w: ReturnType<typeof world>, policy) => Promise<unknown>, string][]) {
  test.each(rows)('%s', async (_name, act, expected) => {
    const w = world();
    const verdicts = await Promise.all(permissionModes.map((mode) => act(w, { mode })));
    expect(verdicts.map(outcome).join(' ')).toBe(expected);
  });
}

const off = { sandbox: sandbox({ mode: 'off' }) };
const required = { sandbox: sandbox({ mode: 'required' }) };
const fetching = { kind: 'network', url: 'https://example.test/a' } as const;
const rule = (kind) => ({ rules: rules({ [kind]: ['make'] }) });
const adminRule = (kind) => ({ adminRules: rules({ [kind]: ['make'] }) });
const grant = (kind, value) => ({ grants: [{ kind, value }] });

describe('in plan, ask, accept-edits, auto and full-access', () => {
  // biome-ignore format: a table
  table([
    ['no effect', (w, p) => w.gate({ kind: 'none' }, p), 'allow allow allow allow allow'],
    ['a question', (w, p) => w.gate({ kind: 'question', questions: [] }, p), 'ask ask ask ask ask'],
    ['a plan', (w, p) => w.gate({ kind: 'plan', plan: 'x' }, p), 'ask refuse refuse refuse refuse'],
    ['a read in the Project', (w, p) => w.read('a', p), 'allow allow allow allow allow'],
    ['a read of .git', (w, p) => w.read('.git/config', p), 'allow allow allow allow allow'],
    ['a read outside', (w, p) => w.read('../project2/a', p), 'ask ask ask classify allow'],
    ['a granted read', (w, p) => w.read('../a', { ...p, ...grant('read', w.root) }), 'allow allow allow allow allow'],
    ['a read of the home', (w, p) => w.read('../home/auth.json', { ...p, ...grant('read', w.root) }), 'ask ask ask ask allow'],
    ['a read of a profile', (w, p) => w.read('../home/profiles/other/troupe.db', p), 'refuse refuse refuse refuse refuse'],
    ['an edit in the Project', (w, p) => w.edit('a', p), 'refuse ask allow allow allow'],
    ['an edit outside', (w, p) => w.edit('../a', p), 'refuse ask ask classify allow'],
    ['a granted edit', (w, p) => w.edit('../a', { ...p, ...grant('edit', w.root) }), 'refuse allow allow allow allow'],
    ['an edit with a read grant', (w, p) => w.edit('../a', { ...p, ...grant('read', w.root) }), 'refuse ask ask classify allow'],
    ['an edit of .git', (w, p) => w.edit('.git/config', { ...p, ...grant('edit', w.root) }), 'refuse ask ask ask allow'],
    ['an edit of the home', (w, p) => w.edit('../home/config.json', { ...p, ...grant('edit', w.root) }), 'refuse ask ask ask allow'],
    ['an edit of a profile', (w, p) => w.edit('../home/Profiles/a', p), 'refuse refuse refuse refuse refuse'],
    ['a fetch', (w, p) => w.gate(fetching, p), 'ask ask ask classify allow'],
    ['a granted fetch', (w, p) => w.gate(fetching, { ...p, ...grant('site', 'https://example.test') }), 'allow allow allow allow allow'],
    ['a fetch of a file', (w, p) => w.gate({ kind: 'network', url: 'file:///a' }, p), 'refuse refuse refuse refuse refuse'],
    ['a command, sandbox off', (w, p) => w.shell('make', { ...p, ...off }), 'refuse ask ask classify allow'],
    ['a reading command, sandbox off', (w, p) => w.shell('ls', { ...p, ...off }), 'allow ask ask classify allow'],
    ['an allowed command, sandbox off', (w, p) => w.shell('make', { ...p, ...off, ...rule('allow') }), 'refuse allow allow allow allow'],
    ['a granted tool, sandbox off', (w, p) => w.shell('make', { ...p, ...off, ...grant('tool', 'tool') }), 'refuse allow allow allow allow'],
    ['a forbidden command', (w, p) => w.shell('make', { ...p, ...rule('forbid') }), 'refuse refuse refuse refuse refuse'],
  ]);

  describe('with bubblewrap', () => {
    needs('bwrap', 'bubblewrap');
    // biome-ignore format: a table
    table([
      ['a command', (w, p) => w.shell('make', p), 'allow-box ask-box allow-box allow-box allow'],
      ['a command, sandbox required', (w, p) => w.shell('make', { ...p, ...required }), 'allow-box ask-box allow-box allow-box allow'],
      ['a command, none found', (w, p) => w.shell('make', { ...p, ...noBackend }), 'refuse ask ask classify allow'],
      ['a command, required and none found', (w, p) => w.shell('ls', { ...p, ...required, ...noBackend }), 'refuse refuse refuse refuse allow'],
      ['leaving', (w, p) => w.shell('make', p, true), 'refuse ask ask classify allow'],
      ['an allowed command', (w, p) => w.shell('make', { ...p, ...rule('allow') }), 'allow-box allow-box allow-box allow-box allow'],
      ['an allowed command leaving', (w, p) => w.shell('make', { ...p, ...rule('allow') }, true), 'refuse ask ask classify allow'],
      ['a granted command', (w, p) => w.shell('make', { ...p, ...grant('command', 'make') }), 'allow-box allow-box allow-box allow-box allow'],
      ['a prompt rule', (w, p) => w.shell('make', { ...p, ...rule('prompt'), ...grant('command', 'make') }), 'ask-box ask-box ask-box ask-box allow'],
      ["an admin's prompt rule", (w, p) => w.shell('make', { ...p, ...adminRule('prompt'), ...rule('allow') }), 'ask-box ask-box ask-box ask-box refuse'],
      ["an admin's allow over a prompt", (w, p) => w.shell('make', { ...p, ...adminRule('allow'), ...rule('prompt') }), 'allow-box allow-box allow-box allow-box allow'],
      ["a forbid over an admin's allow", (w, p) => w.shell('make', { ...p, ...adminRule('allow'), ...rule('forbid') }), 'refuse refuse refuse refuse refuse'],
      ['what a forbid rule might match', (w, p) => w.shell('$tool', { ...p, ...rule('forbid') }), 'ask-box ask-box ask-box ask-box refuse'],
      ["what an admin's forbid might match", (w, p) => w.shell('$tool', { ...p, ...adminRule('forbid') }), 'refuse refuse refuse refuse refuse'],
    ]);

    test('a prompt says where the command will run, and why', async () => {
      const w = world();
      const reason = async (...args: [any?, boolean?]) =>
        (await w.shell('make', ...args)).prompt.options.reason;
      expect(await reason({ mode: 'ask' })).toMatch(/in the sandbox/);
      expect(await reason({}, true)).toMatch(/outside the sandbox/);
      expect(await reason(noBackend)).toMatch(/no sandbox.*bubblewrap/);
      expect((await w.shell('make', noBackend)).sandbox.observation.state).toBe('fallback');
      expect((await w.shell('make', off)).sandbox.observation.state).toBe('not_selected');
      expect((await w.shell('make', { ...required, ...noBackend })).reason).toMatch(/Install.*bubblewrap/);
    });
  });
});

describe('paths', () => {
  test('the real target is judged and shown, with the diff and a folder to grant', async () => {
    const w = world();
    w.write('elsewhere/a');
    symlinkSync('../elsewhere', join(w.workDir, 'link'));
    expect((await w.edit('link/a')).prompt.options).toMatchObject({
      toolName: 'tool',
      input: { given: true },
      path: join(w.root, 'elsewhere/a'),
      diff: '+new',
      grantSuggestions: [{ kind: 'edit', value: join(w.root, 'elsewhere') }],
    });
  });

  test.each([
    '.git',
    'a/b/.git/hooks/x',
    '.MCP.json',
    '.GIT/config',
    '.Troupe/config.json',
    '.g\u200cit/config',
    '.git./config',
  ])('editing %s asks', async (path) => expect((await world().edit(path)).decision).toBe('ask'));

  test.each(['.gitignore', '.github/workflows/ci.yml', 'a.git/b'])('editing %s does not', async (path) =>
    expect((await world().edit(path)).decision).toBe('allow'),
  );

  test('hooks that are linked into the tree ask under their real name', async () => {
    const w = world();
    w.write('project/.git/HEAD');
    w.write('project/scripts/pre-commit');
    symlinkSync('../scripts', join(w.workDir, '.git/hooks'));
    expect((await w.edit('.git/hooks/pre-commit')).decision).toBe('ask');
  });

  test('a home in the Project is still the home, and a Project in the home is still the Project', async () => {
    const outer = world({ home: 'project/state' });
    expect((await outer.read('state/auth.json')).decision).toBe('ask');
    expect((await outer.read('state/profiles/default/host.json')).decision).toBe('refuse');
    const inner = world({ home: '.troupe', project: '.troupe/work' });
    expect((await inner.edit('a')).decision).toBe('allow');
  });

  test("why an edit would fail is told only for the Project's files", async () => {
    const w = world();
    const failing = () => Promise.reject(new Error('oldText was not found'));
    expect(await w.edit('a', { mode: 'ask' }, failing)).toEqual({
      decision: 'refuse',
      reason: 'oldText was not found',
      isFaulty: true,
    });
    expect((await w.edit('../a', {}, failing)).decision).toBe('ask');
  });

  test("the user's whole home is never offered", async () => {
    const path = join(homedir(), 'no-such-notes.txt');
    const { prompt } = await world().gate({ kind: 'read', path });
    expect(prompt.options.grantSuggestions).toMatchObject([{ value: path }]);
  });
});

test('a site is its scheme, host and port', async () => {
  const w = world();
  const { prompt } = await w.gate({ kind: 'network', url: 'HTTPS://Example.test:443/a?b' });
  const policy = { grants: prompt.options.grantSuggestions };
  expect((await w.gate(fetching, policy)).decision).toBe('allow');
  for (const url of ['http://example.test', 'https://example.test:8443', 'https://example.test@other.test']) {
    expect((await w.gate({ kind: 'network', url }, policy)).decision).toBe('ask');
  }
});

test('a plan is shown whole', async () => {
  const plan = 'step\n'.repeat(20_000);
  expect((await world().gate({ kind: 'plan', plan }, { mode: 'plan' })).prompt.options.plan).toBe(plan);
});
