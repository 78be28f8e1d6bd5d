import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { allowanceOf, entriesOf } from '../../src/host/features/prompts/allowed-tools.ts';
import { openProject, skill } from '../support/prompts.ts';
import { refusal } from '../support/requests.ts';

const clean =
  '---\nname: ship\ndescription: Use when: testing\nargument-hint: [file] [line]\nallowed-tools: Read Bash(git status:*)\n---\nTag it.\nPush it.\n';
const describing = (value: string) => clean.replace('Use when: testing', value);
const allowing = (value: string) => clean.replace('Read Bash(git status:*)', value);

test('a skill reads the same however it was saved', async () => {
  const forms = {
    clean,
    bom: `\uFEFF${clean}`,
    crlf: clean.replaceAll('\n', '\r\n'),
    cr: clean.replaceAll('\n', '\r'),
    spaced: `\n${clean.replaceAll('---\n', '---  \n\n')}\n\n`,
    cased: clean.replace('description', 'Description').replace('allowed-tools', 'allowed_tools'),
    indented: clean.replace(/^(?=[a-z-]+:)/gm, '  '),
    tight: clean.replace('name: ', 'name:'),
    commented: clean.replace('name: ship', '# A note\nname: ship # short\n# Another'),
    nested: clean.replace('argument', 'metadata:\n  name: other\n  description: Other\nargument'),
    quoted: describing('"Use when: testing"'),
    folded: describing('>-\n  Use when:\n  testing'),
    wrapped: describing('Use when:\n  testing'),
    commas: allowing('Read, Bash(git status:*)'),
    flow: allowing('["Read", "Bash(git status:*)"]'),
    list: allowing('\n- Read # and not Write\n- Bash(git status:*)'),
  };
  const { write, skills, client, projectId } = await openProject();
  for (const [form, text] of Object.entries(forms)) {
    write('../.agents/skills/any/SKILL.md', text);
    expect(await skills(), form).toMatchObject({
      issues: [],
      skills: [
        {
          name: 'ship',
          description: 'Use when: testing',
          argumentHint: '[file] [line]',
          allowedTools: ['Read', 'Bash(git status:*)'],
        },
      ],
    });
    expect((await client.commands.readPrompt({ projectId, name: 'ship' })).text, form).toMatch(
      /">\nTag it\.\nPush it\.\n<\/skill>$/,
    );
  }
});

test('each broken skill is reported with its cause, and the rest load', async () => {
  const broken = {
    bare: ['\n', 'no text'],
    latin: [Buffer.from(skill('café'), 'latin1'), 'UTF-8'],
    open: ['---\ndescription: A\nText.', 'never ends'],
    prose: ['---\nJust words\n---\n', 'starts with "Just words"'],
    twice: [skill('', 'description: B'), '`description` twice'],
  } as const;
  const { skills, say, submit, notices, workDir } = await openProject({
    ...Object.fromEntries(
      Object.entries(broken).map(([name, [text]]) => [`.troupe/skills/${name}/SKILL.md`, text]),
    ),
    '.troupe/skills/good/SKILL.md': skill('Fine.'),
    '.troupe/skills/README.md': 'Ours.',
  });
  symlinkSync('gone', join(workDir, '.troupe/skills/vanished'));
  expect(await skills()).toMatchObject({
    skills: [{ name: 'good' }],
    issues: [
      ...Object.entries(broken).map(([name, [, cause]]) => ({
        path: join(workDir, '.troupe/skills', name, 'SKILL.md'),
        message: expect.stringContaining(cause),
      })),
      { message: expect.stringContaining('leads nowhere') },
    ],
  });
  await expect(submit('/open now')).rejects.toMatchObject(
    refusal('invalid_params', /open\/SKILL.md.*never ends/),
  );
  expect((await say('/good')).phase).toBe('completed');
  expect(notices()[0].split('\n')).toHaveLength(6);
});

test("skills come from every place, and the Project's hide the user's", async () => {
  const { skills, write, projectId, workDir } = await openProject({
    '.troupe/skills/a/SKILL.md': skill(''),
    '.agents/skills/b/skill.md': skill(''),
    '.claude/skills/group/c/SKILL.md': skill('', 'name: Not One Word'),
    '../home/skills/d/SKILL.md': skill(''),
    '../.agents/skills/A/SKILL.md': skill(''),
    '../.agents/skills/e/SKILL.md': skill(''),
    '../dotfiles/f/SKILL.md': skill(''),
    '../.claude/skills/.keep': '',
  });
  symlinkSync('../../dotfiles/f', join(workDir, '../.claude/skills/f'));
  symlinkSync('.', join(workDir, '../.claude/skills/loop'));
  write(`../home/profiles/default/learned/${projectId}/g/SKILL.md`, skill(''));
  const found = await skills();
  expect(found.skills.map(({ name, source }) => `${name} ${source}`).join()).toBe(
    'a project,b project,c project,d user,e user,f user,g learned',
  );
  expect(found.issues).toEqual([]);
});

test('a folder with too many entries says so', async () => {
  const { write, skills } = await openProject();
  for (let n = 0; n <= limits.promptFolderEntries; n++) write(`.troupe/skills/${n}.txt`, '');
  expect((await skills()).issues).toMatchObject([
    { message: expect.stringContaining('promptFolderEntries') },
  ]);
});

test.each([
  [
    'Read, WebFetch Bash(*) mcp__Docs__getPage',
    ['tool read', 'tool web_fetch', 'tool bash', 'tool mcp__Docs__getPage'],
  ],
  ['Bash(git status:*) Bash (npm run *), bash(ls)', ['command git status', 'command npm run', 'command ls']],
  [
    'Edit(/src/**) Read(//data/**) WebFetch(domain:example.org)',
    ['edit /p/src', 'read /data', 'site https://example.org'],
  ],
  ['Edit(src/*.ts) Write() Grep(src) Bash(git status Write', []],
])('allowed-tools: %s', (field, expected) => {
  const grants = entriesOf(field).flatMap((entry) => allowanceOf(entry, '/p'));
  expect(grants.map(({ kind, value }) => `${kind} ${value}`)).toEqual(expected);
});
