// What a skill's or command's text stands for: its arguments, its commands, its files and its model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allowOnce, reject } from '../support/host.ts';
import { openProject, skill } from '../support/prompts.ts';
import { call, calling, refusal, resultsIn, saidIn } from '../support/requests.ts';

const asking = { config: { permissionMode: 'ask', sandbox: 'off' } } as const;
const free = { config: { permissionMode: 'full-access' } } as const;
const command = '.troupe/commands/c.md';

test('text that only looks like a placeholder stays, and words with no place follow', async () => {
  const { client, sessionId, write } = await openProject();
  const read = async (path: string, body: string, args: string) => {
    write(path, body);
    const name = /(\w+)(\/SKILL)?\.md$/.exec(path)?.[1] ?? '';
    const { text } = await client.commands.readPrompt({ sessionId, name, args });
    return text.replace(/<\/?skill.*>/g, '').trim();
  };
  const samples = "`echo $1` costs $2, or $1 a month.\n```sh\nawk '{print $0}' $1\n!`date`\n```";
  expect(await read(command, `$1 \\$1 ${samples}`, 'a b')).toBe(`a $1 ${samples}\n\nArguments: a b`);
  expect(await read(command, skill("`gh pr view $1` `awk '{$1}'`", 'argument-hint: pr'), '7')).toBe(
    "`gh pr view 7` `awk '{$1}'`",
  );
  const ofSkill = '.claude/skills/s/SKILL.md';
  expect(await read(ofSkill, 'Scripts take $1.', 'a')).toBe('Scripts take $1.\n\nArguments: a');
  expect(await read(ofSkill, 'From $0 to $1.', 'a "b c"')).toBe('From a to b c.');
  expect(await read(ofSkill, skill('$to, $from, $HOME, $tool', 'arguments: [from, to]'), 'a b')).toBe(
    'b, a, $HOME, $tool',
  );
  expect(await read(ofSkill, `\${CLAUDE_SESSION_ID}`, '')).toBe(sessionId);
  expect(await read('../.codex/prompts/p.md', '$FILE: $TITLE', 'FILE=a.ts TITLE="b c"')).toBe('a.ts: b c');
  await expect(read(command, '!`true` '.repeat(51), '')).rejects.toMatchObject(refusal('too_large'));
});

test("Codex's and OpenCode's folders count, a skill needs no description, and unused fields are named", async () => {
  const { skills, commands, say, notices } = await openProject({
    '.opencode/command/a.md': skill('A', 'subtask: true'),
    '../.config/opencode/commands/b.md': 'B',
    '../.codex/skills/c/SKILL.md': '# Title\n\nFor\nships.\n\nMore.',
    '.opencode/skills/d/SKILL.md': skill('D', 'context: fork\nlicense: MIT\neffort: huge'),
  });
  expect((await commands()).commands.slice(0, 2)).toMatchObject([{ name: 'a' }, { name: 'b' }]);
  expect((await skills()).skills).toMatchObject([{ name: 'c', description: 'For ships.' }, { name: 'd' }]);
  await say('Hi');
  expect(notices()[0]).toMatch(/Not in force:\n.*SKILL.md: context, effort\..*\n.*a.md: subtask\./);
});

test('commands and files are calls of the Run, whose results the model gets in the text, after a restart too', async () => {
  const { say, last, model, view, restart } = await openProject(
    {
      [command]:
        'Not ``!`echo one` `` but !`echo one`.\r\n```!\r\necho two\r\necho three\r\n```\r\nAnd !`echo oops; exit 3` @a.txt, @$1 @gone.md @alice',
      'a.txt': 'Apples',
      'b.txt': 'Beans',
    },
    free,
  );
  expect((await say('/c b.txt')).phase).toBe('completed');
  expect(model.requests).toHaveLength(1);
  const said = saidIn(last());
  expect(said).toEqual([
    expect.stringMatching(
      /^Not ``!`echo one` `` but one\.\ntwo\nthree\nAnd \[The command .* failed: oops.*3.*"a.txt">.*Apples.*"b.txt">.*Beans.*"gone.md">\n\[Reading it failed/s,
    ),
  ]);
  expect(
    view()
      .items.flatMap(({ tool }) => tool?.name ?? [])
      .join(),
  ).toBe('bash,bash,bash,read,read,read');
  await restart();
  await say('More');
  expect(saidIn(last())).toEqual([...said, 'More']);
});

test('arguments stay data, and never become a command or a file', async () => {
  const { say, lastSaid, workDir, write, submit } = await openProject(
    {
      [command]: `$ARGUMENTS !\`printf %s $1\` !\`printf %s "$1"\` !\`printf %s '$1'\` !\`echo "$(printf %s $1)"\` !\`echo a b | awk '{print $1}'\``,
      'a.txt': 'Apples',
    },
    free,
  );
  for (const word of ['a;touch$IFS"x"', "a'$(touch$IFS$9x)'", '!`touch$IFS$9x`', '@a.txt', '\\']) {
    await say(`/c ${word}`);
    expect(lastSaid()).toBe(`${`${word} `.repeat(5)}a`);
  }
  expect(existsSync(join(workDir, 'x'))).toBe(false);
  write(command, '```!\ncat <<E\n$1\nE\n```');
  await expect(submit('/c $(date)')).rejects.toMatchObject(refusal('invalid_params', "can't be quoted"));
});

test('the gate judges each, with the allowed-tools that were just agreed to, and a refusal is said', async () => {
  const { submit, client, until, lastSaid, workDir } = await openProject(
    {
      [command]: skill('!`touch a` !`touch b` @private/c.txt', 'allowed-tools: Bash(touch a)'),
      '.troupe/config.json': '{ "effort": "low" }',
      '.claude/settings.json': '{ "permissions": { "deny": ["Read(./private/**)"] } }',
      'private/c.txt': 'Hidden',
    },
    asking,
  );
  const { runId } = await submit('/c');
  for (const [toolName, response] of [
    ['trust_project', allowOnce],
    ['bash', reject],
  ] as const) {
    const asked = await until(({ interactions }) =>
      interactions.find((it) => it.state === 'pending' && it.options.toolName === toolName),
    );
    await client.interactions.respond(asked.requestId, response);
  }
  await client.runs.await(runId);
  expect(['a', 'b'].map((name) => existsSync(join(workDir, name)))).toEqual([true, false]);
  expect(lastSaid()).toMatch(/`touch b` did not happen.*rejected.*Reading it did not happen/s);
  expect(lastSaid()).not.toContain('Hidden');
});

test('a command that waits for its permission outlives a crash, and runs once', async () => {
  const host = await openProject({ [command]: '(!`echo a >> log; cat log`)' }, asking);
  const { runId } = await host.submit('/c');
  const { requestId } = await host.until(({ interactions }) => interactions[0]);
  await host.restart({ crash: true });
  await host.client.interactions.respond(requestId, allowOnce);
  await host.client.runs.await(runId);
  expect(host.lastSaid()).toMatch(/^\(a\)$/);
});

test('a command that a hook blocks runs nothing', async () => {
  const { say, client, workDir } = await openProject({ [command]: '!`touch a`' }, free);
  await client.config.patch({
    hooks: { UserPromptSubmit: [{ hooks: [{ command: '! grep -q banned || exit 2' }] }] },
  });
  const hasRun = async (line: string) => [(await say(line)).phase, existsSync(join(workDir, 'a'))];
  expect(await hasRun('/c banned')).toEqual(['failed', false]);
  expect(await hasRun('/c')).toEqual(['completed', true]);
});

test('a skill that the model loads does the same, and its model holds for that Run alone', async () => {
  const { say, model, notices } = await openProject(
    {
      '.troupe/skills/s/SKILL.md': skill('It is !`echo $ARGUMENTS`. @notes.md', 'model: small\neffort: high'),
      '.troupe/skills/s/notes.md': 'Noted',
      [command]: skill('Go', 'model: sonnet'),
    },
    free,
  );
  model.script(calling(call('skill', { name: 's', args: 'late' })));
  for (const line of ['Go', '/s', 'Go', '/c']) await say(line);
  expect(resultsIn(model.requests[1])).toMatchObject([
    { text: expect.stringMatching(/It is late\..*Noted/s) },
  ]);
  const usual = `${model.requests[0].model} auto`;
  expect(model.requests.map((it) => `${it.model} ${it.effort}`)).toEqual([
    usual,
    'small high',
    'small high',
    usual,
    usual,
  ]);
  expect(notices().at(-1)).toContain('asks for the model sonnet');
});
