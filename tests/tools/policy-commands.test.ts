import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { rules, sandbox, world } from './policy-world.ts';

const off = { sandbox: sandbox({ mode: 'off' }) };

describe('allow rules', () => {
  const allow = ['git status', 'ls', 'wc', 'cat', 'find', 'xargs', 'npm run *', ' '];
  const decide = async (line) => (await world().shell(line, { ...off, rules: rules({ allow }) })).decision;

  test.each([
    'git status',
    'git  "status" -s # a note',
    'git status | wc -l && ls; ls\nls',
    'ls 2>&1 >/dev/null | wc',
    'ls "$(git status)" <(ls) *.ts $HOME',
    'ls \\\n  -l',
    '(ls || ls) && { ls; }',
    'CI=1 npm run build',
    'wc -l < notes.txt',
    "cat <<'E'\n$(touch x)\nE",
    "find . -name '*.ts'",
    'ls "héllo 😀" 文件',
  ])('run %j', async (line) => expect(await decide(line)).toBe('allow'));

  test.each([
    ...['&&', ';', '\n', '|', '&', '||'].map((between) => `git status ${between} touch x`),
    ...['> x', '>> x', '&> x', '>& x', '>| x', '2>x', '< ../x', '> $out'].map((to) => `git status ${to}`),
    'git status $(touch x)',
    'git status "`touch x`"',
    'ls >(touch x)',
    'cat <<E\n$(touch x)\nE',
    'cat <<E\n`touch x`\nE',
    'ls "$\\\n(touch x)"',
    'ls \\ #$(touch x)',
    'ls\n\\\ntouch x',
    'ls\\\nof',
    'ls\r',
    'git statusx',
    'git -c core.pager=x status',
    './git status',
    'git $sub',
    'git sta*',
    '$(ls) status',
    'PATH=. ls',
    'PATH=.; ls',
    'export PATH=.; ls',
    'for PATH in .; do ls; done',
    'ls() { ls; }',
    'ls $((x))',
    'find . -exec touch x \\;',
    'ls | xargs touch',
    'sudo ls',
    'ls "unclosed',
    'ls &&',
    '',
  ])('ask about %j', async (line) => expect(await decide(line)).toBe('ask'));
});

describe('forbid rules', () => {
  const forbid = ['git push', 'rm -rf', 'kubectl delete'];
  const decide = async (line) => {
    const policy = { ...off, rules: rules({ forbid }), grants: [{ kind: 'tool', value: 'tool' } as const] };
    return (await world().shell(line, policy)).decision;
  };

  test.each([
    'ls && git push origin main',
    '/usr/bin/git push',
    '"$HOME/bin/git" push',
    '\\g"i"t \'push\'',
    'GIT push',
    'A=1 git push',
    'git -C "$dir" -c a=b --no-pager push',
    'git >/dev/null push',
    'ls | git 2>&1 push',
    'kubectl -n prod delete pod',
    'rm -fr a',
    'rm a -r -f',
    'echo "$(git push)"',
    'f() { git push; }',
    'if true; then git push; fi',
    'env -u B A=1 git push',
    'sudo -u me -- nice -n 5 timeout 10 git push',
    'time command git push',
    'ls | xargs -n 1 git push',
    'find . -exec rm -rf {} +',
    'bash -o pipefail -ec "ls; git push"',
    'sh -c \'eval "git push"\'',
    "trap 'git push' EXIT",
    "flock a -c 'git push'",
    'git push; ls "unclosed',
  ])('refuse %j', async (line) => expect(await decide(line)).toBe('refuse'));

  test.each([
    '$git push',
    'git $what',
    'git "$(echo push)"',
    'git pu?h',
    'git {push,origin}',
    '{git,push}',
    "$'\\x67it' push",
    'gi\\\nt push',
    'git -c alias.p=push p',
    'a=$ git push',
    '[ a || git ]',
    'a=\\\n git push',
    'ls =~ =~ \ngit push\n}',
    'rm "$flags" a',
    'echo push | xargs git',
    'echo git push | sh',
    "bash <<< 'git push'",
    'source <(echo git push)',
    'eval "$line"',
    'env -S "git push"',
    'time { git push; }',
    'ls "unclosed',
    `${'env '.repeat(20)}git push`,
  ])('ask about %j', async (line) => expect(await decide(line)).toBe('ask'));

  test.each([
    'git commit -m push',
    "git commit -m \"$(cat <<'EOF'\nDon't `git push`\n\nyet\nEOF\n)\"",
    'git -C "$dir" status',
    'echo git push > notes.txt',
    'rm -f *.o "build/$name"',
    'rm -- "$file"',
    'command -v git',
    'sudo -u "$user" ls',
    'ls | xargs -I {} grep "$word" {}',
    'bash build.sh && . venv/bin/activate',
    'for f in *.ts; do [ -f "$f" ] && echo "$f" $((1 + 2)); done',
    'case $1 in a|b) ls;; *) pwd;; esac',
    'cat > a.py <<EOF\n  print("$HOME")\nEOF\npython3 a.py',
    "sed -i 's/a$/`b`/' x; awk '{print $1}' x | grep -E \"^a.*b$\"",
    'export A="$B:c"; x=`pwd`; [[ $x == a* ]] || echo $?',
  ])('leave %j alone', async (line) => expect(await decide(line)).toBe('allow'));

  test('a line too long or too deep to read is not let by', async () => {
    expect(await decide(`echo ${'a '.repeat(100_000)}`)).toBe('ask');
    expect(await decide(`${'$('.repeat(10_000)}git push${')'.repeat(10_000)}`)).not.toBe('allow');
    expect(await decide('git push')).toBe('refuse');
  });
});

test('what the gate lets by never makes bash run a command that it did not allow', async () => {
  const w = world();
  const log = join(w.root, 'ran');
  const prelude = `ok() { :; }; bad() { echo bad >> '${log}'; }; PATH=; eval "$1"; wait`;
  // biome-ignore format: pieces of syntax
  const piece = fc.constantFrom(
    ' ', ' ', ' ', 'ok', 'bad', ' bad', '\n', ';', '|', '&&', '\\', '\\\n', '"', "'", '`', '$', '$(', '(', ')', '{', '}',
    '#', '$(bad)', '`bad`', '${a:-', '<<E\n', "<<'E'\n", '\nE\n', 'E', '<<<', '2>&1', '=', '!', '[', ']', '\t', "$'",
  );
  const lines = fc.sample(fc.array(piece, { maxLength: 9, size: 'max' }), { seed: 5, numRuns: 600 });
  const policies = [
    { ...off, rules: rules({ allow: ['ok'] }) },
    { mode: 'full-access', rules: rules({ forbid: ['bad'] }) } as const,
  ];
  const escaped: string[] = [];
  let tried = 0;
  for (const line of lines.map((pieces) => `ok ${pieces.join('')}`)) {
    const verdicts = await Promise.all(policies.map((policy) => w.shell(line, policy)));
    if (verdicts.every(({ decision }) => decision !== 'allow')) continue;
    tried++;
    spawnSync('bash', ['--norc', '-c', prelude, 'bash', line], {
      cwd: w.workDir,
      env: { PATH: process.env.PATH },
    });
    if (existsSync(log) && readFileSync(log, 'utf8')) escaped.push(line);
    rmSync(log, { force: true });
  }
  expect(escaped).toEqual([]);
  expect(tried).toBeGreaterThan(50);
});

describe('grant suggestions', () => {
  test.each([
    ['git commit -m x', ['git commit']],
    ['npm run build -- --watch', ['npm run build']],
    ['make -j4 | tail', ['make', 'tail']],
    ['python3 -m pytest -q', ['python3 -m pytest']],
    ['node build.js', ['node build.js']],
    ['npx vitest run', ['npx vitest']],
    ...[
      'python3',
      'node -e 1',
      'bash -c ls',
      'sudo ls',
      'env',
      'uv run python',
      'git -C a log',
      'rm -rf a',
      'make > a',
    ].map((line) => [line, []]),
  ] as [string, string[]][])('for %j are %j, and are honoured', async (line, values) => {
    const w = world();
    const grants = (await w.shell(line, off)).prompt.options.grantSuggestions;
    expect(grants.map(({ value }) => value)).toEqual(values);
    expect((await w.shell(line, { ...off, grants })).decision).toBe(values.length > 0 ? 'allow' : 'ask');
  });
});

describe('plan mode with no sandbox', () => {
  test.each([
    ['git log --oneline -5 | head', 'allow'],
    ["grep -rn 'a.*b' src 2>/dev/null", 'allow'],
    ["find . -name '*.ts' | sort | wc -l", 'allow'],
    ['cat ../notes', 'ask'],
    ['cat ~/notes', 'ask'],
    ['grep -f../words a', 'ask'],
    ['cat ../home/profiles/default/host.json', 'refuse'],
    ['cat a > b', 'refuse'],
    ['find . -delete', 'refuse'],
    ['sort -ro a a', 'refuse'],
    ['git diff --output=a', 'refuse'],
    ['git branch new', 'refuse'],
    ['rg --pre ./x a', 'refuse'],
    ['ls $(touch x)', 'refuse'],
  ])('%j: %s', async (line, decision) => {
    expect((await world().shell(line, { ...off, mode: 'plan' })).decision).toBe(decision);
  });
});
