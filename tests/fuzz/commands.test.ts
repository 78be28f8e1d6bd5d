// Shell lines here are only judged. The policy's own tests compare its reading with bash's.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCommandLine } from '../../src/tools/policy/command-line.ts';
import { openProject, skill } from '../support/prompts.ts';
import { rules, sandbox, world } from '../tools/policy-world.ts';
import { damaged, oddText } from './arbitraries.ts';

// biome-ignore format: pieces of syntax
const syntax = fc.constantFrom(
  ' ', ' ', 'ok', 'ls', 'bad', '\n', ';', '|', '&&', '&', '\\', '"', "'", '`', '$', '$(', '$((', '<(', '(', ')', '{', '}', '#',
  '${a:-', '<<E\n', '\nE\n', '>', '<', '2>&1', 'a=', '[[', ']]', '*', "$'", 'if ', 'then ', 'fi', 'for a in ', 'do ', 'done',
  'eval ', 'env ', 'xargs -I ', 'sh -c ', 'find -exec ', '-', '\r', '\0', '😀',
);
const soundLine = fc.constantFrom(
  'ok a | ok "b c" && ls',
  'ok "$(ok)" <<E\na\nE\n',
  "env a=1 sh -c 'ok; ls'",
);
const shellLine = fc.oneof(
  fc.string({ unit: syntax, maxLength: 12, size: 'max' }).map((rest) => `ok ${rest}`),
  fc.string({ unit: syntax }),
  damaged(soundLine),
  oddText,
);

test('every shell line gets a verdict, and one that is not understood is never allowed', async () => {
  const { shell } = world();
  const off = { sandbox: sandbox({ mode: 'off' }) };
  const policies = [
    { ...off, mode: 'ask', rules: rules({ allow: ['ok', 'ls', 'env a=1', 'sh -c'] }) },
    { ...off, mode: 'plan' },
    { mode: 'full-access', rules: rules({ forbid: ['bad'] }) },
  ] as const;
  const seen = { allowed: 0, unread: 0 };
  await fc.assert(
    fc.asyncProperty(shellLine, async (line) => {
      const { understood } = await readCommandLine(line);
      if (!understood) seen.unread++;
      for (const policy of policies) {
        const { decision } = await shell(line, policy);
        if (decision === 'allow') seen.allowed++;
        expect(decision).toBeOneOf(understood ? ['allow', 'ask', 'refuse'] : ['ask', 'refuse']);
      }
    }),
    { seed: 5, numRuns: 1500 },
  );
  expect(Math.min(seen.allowed, seen.unread)).toBeGreaterThan(200);
}, 60_000);

test('a long run of any one piece of shell syntax is judged, and harms no later line', async () => {
  const { shell } = world();
  const policy = { mode: 'full-access', rules: rules({ forbid: ['bad'] }) } as const;
  for (const unit of fc.sample(fc.string({ unit: syntax, minLength: 1, maxLength: 2 }), {
    seed: 6,
    numRuns: 12,
  })) {
    expect((await shell(`bad; ${unit.repeat(10_000)}`, policy)).decision).toBe('refuse');
    expect((await shell('ok', policy)).decision).toBe('allow');
  }
}, 60_000);

test('a slash line is expanded with its arguments as they are, or else stays text', async () => {
  const { client, projectId, say, lastSaid } = await openProject({
    '.troupe/commands/say.md': '<$ARGUMENTS>',
    '.troupe/commands/pick.md': '$1 $ARGUMENTS[1] $9',
    '.troupe/skills/use/SKILL.md': skill('$ARGUMENTS'),
  });
  await fc.assert(
    fc.asyncProperty(
      oddText,
      damaged(fc.constantFrom('/say a', '/pick "a b" c', '/use')),
      async (args, line) => {
        await say(`/say ${args}`);
        expect(lastSaid()).toBe(`<${args.trim().toWellFormed()}>`);
        await say(`/unknown${args}`);
        expect(lastSaid()).toBe(`/unknown${args}`.toWellFormed());
        if (line.trim()) expect((await say(line)).phase).toBe('completed');
        await client.commands.readPrompt({ projectId, name: line, args }).catch(({ code }) => {
          expect(code).toBeOneOf(['not_found', 'invalid_params']);
        });
      },
    ),
    { seed: 7, numRuns: 60 },
  );
}, 60_000);
