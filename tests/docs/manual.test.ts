import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { marked, type Token } from 'marked';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCommand } from '../../src/cli/program.ts';
import { config } from '../../src/contract/config.ts';

const docs = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', ...docs];
const read = (page: string) => readFileSync(page, 'utf8');

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(read(page)), (token: Token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test('every relative link leads to a file, and to a heading if it names one', () => {
  const anchors = new Map(pages.map((page) => [page, anchorsOf(page)]));
  const broken = pages.flatMap((page) =>
    tokensOf(page, 'link', 'image')
      .filter(({ href }) => {
        if (URL.canParse(href)) return false;
        const [path, anchor] = href.split('#');
        const target = path ? join(dirname(page), path) : page;
        return anchor ? !anchors.get(target)?.includes(anchor) : !existsSync(target);
      })
      .map(({ href }) => `${page}: ${href}`),
  );
  expect(broken).toEqual([]);
});

test('every file or folder of this repository that a page names is there', () => {
  const named = pages.flatMap(
    (page) => read(page).match(/(?<=`)(src|tests|scripts|bench)\/[\w./-]*(?=`)/g) ?? [],
  );
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test("every page is in the README's table", () => {
  const [, table] = read('README.md').split('\n## Docs\n');
  expect(docs.filter((page) => !table.includes(`](${page})`))).toEqual([]);
});

test('every key of the config is in docs/configuration.md', () => {
  const page = read('docs/configuration.md');
  const { $schema: _, retry, timeouts, agents, ...plain } = config.shape;
  const nested = Object.entries({ retry, timeouts, agents }).flatMap(([name, schema]) =>
    Object.keys(schema.unwrap().shape).map((key) => `${name}.${key}`),
  );
  const keys = [...Object.keys(plain), ...nested];
  expect(keys.filter((key) => !page.includes(`| \`${key}\` |`))).toEqual([]);
});

test('every command is in docs/cli.md, with its flags', async () => {
  const parse = vi.spyOn(Command.prototype, 'parseAsync').mockResolvedValue(undefined);
  onTestFinished(() => parse.mockRestore());
  await runCommand([]);
  const [program] = parse.mock.contexts as Command[];

  const page = read('docs/cli.md');
  const shared = program.options.map(({ long }) => long);
  const missingIn = (command: Command, name: string): string[] => {
    if (command.commands.length > 0)
      return command.commands.flatMap((it) => missingIn(it, `${name} ${it.name()}`));
    const usage = new RegExp(`\`${name}( [^\`]*)?\``, 'g');
    const usages = page.match(usage)?.join(' ');
    if (!usages) return [name];
    return command.options
      .filter(({ long, short }) => !usages.includes(long) && !(short && usages.includes(`${short} `)))
      .filter(({ long }) => !['--profile', '--ssh', '--ssh-troupe'].includes(long))
      .map(({ long }) => `${name} ${long}`);
  };
  expect(shared.filter((flag) => !page.includes(`\`${flag}`))).toEqual([]);
  expect(program.commands.flatMap((command) => missingIn(command, command.name()))).toEqual([]);
});
