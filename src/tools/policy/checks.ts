// Which parts of a command line check something, and whether its exit code is theirs.
import type { Node } from 'web-tree-sitter';
import { bashParser } from './bash-parser.ts';

export interface Checks {
  /** Its tests, builds and linters, each after the `cd`s that lead to it. */
  check: string;
  masked?: boolean;
}

/** What may stand before a program and hands on its exit code. */
const launcher =
  /^(\w+=\S*|env|time|nice|timeout( -\S+)* \S+|npx( -\S+)*|bunx|uvx|(npm|pnpm|yarn|bundle) exec( --)?|(uv|poetry|pipenv|pdm|hatch) run|\S*python[\d.]* -m) /;
const checkers = new Set(
  `ava bats biome c++ cc clang clang++ ctest eslint flake8 g++ gcc golangci-lint javac jest mocha mypy ninja nox
  phpstan phpunit pylint pyright pytest rspec rubocop rustc shellcheck tox tsc unittest vitest vue-tsc`.split(
    /\s+/,
  ),
);
/** Programs that check something only when they are given such a task. */
const runners = new Set(
  `bazel bun cabal cargo cmake composer deno dotnet flutter go gradle gradlew just make mix mvn mvnw next node npm
  playwright pnpm prettier rake ruff sbt stack swift task turbo vite yarn zig`.split(/\s+/),
);
const task =
  /(^|[\W_])(tests?|nextest|specs?|e2e|check|typecheck|lint|clippy|vet|verify|build|compile|tsc)($|[\W_])/;
const interpreter = /^((ba|z)?sh|python[\d.]*|ruby|tsx)$/;
const notRunning = /^(--(help|version|list|collect-only|dry-run)|install|add|remove|uninstall|init|-e|-p)$/;

function isCheck(command: string): boolean {
  let rest = command.trim().replace(/\s+/g, ' ');
  while (launcher.test(rest)) rest = rest.replace(launcher, '');
  const [path = '', ...args] = rest.split(' ');
  const nameOf = (file: string): string => file.slice(file.lastIndexOf('/') + 1);
  const program = nameOf(path);
  if (notRunning.test(args[0] ?? '') || args.some((it) => it.startsWith('--') && notRunning.test(it)))
    return false;
  if (checkers.has(program) || [args[0]].some((it) => runners.has(program) && checkers.has(it ?? '')))
    return true;
  if (program === 'make' && args.every((it) => it.startsWith('-'))) return true;
  if (runners.has(program)) return args.some((it) => task.test(it));
  if (interpreter.test(program)) return task.test(nameOf(args[0] ?? ''));
  return path.includes('/') && task.test(program);
}

/** For a command whose exit code is not known anyway, so that it need not be parsed. */
export function guessChecks(script: string): Checks | undefined {
  const parts = script.split(/[;&|\n]+/).filter(isCheck);
  return parts.length > 0 ? { check: parts.map((it) => it.trim()).join(', ') } : undefined;
}

/** Whatever it can't follow counts as masked. */
export async function readChecks(script: string): Promise<Checks | undefined> {
  const guess = guessChecks(script);
  if (!/[;&|\n(){}!<>#`]/.test(script)) return guess;
  const read = (await bashParser()).parse(script, (root) => ({ checks: checksIn(root) }));
  return read ? read.checks : guess && { ...guess, masked: true };
}

function checksIn(root: Node): Checks | undefined {
  const commands = root.descendantsOfType('command');
  const checks = new Set(commands.filter(({ text }) => isCheck(text)));
  const last = [...checks].at(-1);
  if (!last) return undefined;
  const before = commands.slice(0, commands.indexOf(last));
  const parts = [...before, last].filter((it) => checks.has(it) || /^cd\s/.test(it.text));
  const first = commands[0];
  // Only a `set` that comes first, and that none follows, is sure to hold.
  const sets = commands.filter(({ text }) => /^set\s/.test(text));
  const set =
    sets.length === 1 && sets[0] === first && !/subshell|pipeline/.test(first?.parent?.type ?? '')
      ? (first?.text ?? '')
      : '';
  const options = { errexit: /\s-[a-z]*e/.test(set), pipefail: /\s-[a-z]*o pipefail/.test(set) };
  const mayLeave = before.some(({ text }) => /^(exit|exec|trap|return)(\s|$)/.test(text));
  const masked = root.hasError || mayLeave || ![...checks].every((it) => decides(it, options));
  return { check: parts.map(({ text }) => text).join(', '), ...(masked && { masked }) };
}

/** Whether the script can exit with 0 only if this command ran and did. */
function decides(command: Node, { errexit, pipefail }: { errexit: boolean; pipefail: boolean }): boolean {
  // `set -e` passes over a failure on the left of `&&`.
  let endsScript = errexit;
  for (let node = command, parent = node.parent; parent; node = parent, parent = node.parent) {
    const next = node.nextSibling?.type;
    switch (parent.type) {
      case 'list':
        if (parent.children.some(({ type }) => type === '||')) return false;
        endsScript &&= next === undefined;
        break;
      case 'pipeline':
        if (next && !pipefail) return false;
        break;
      case 'redirected_statement':
        // The grammar hangs what follows a here-document's start on the redirection.
        if (parent.children.some(({ type, text }) => type === 'heredoc_redirect' && /^.*[|&;]/.test(text)))
          return false;
        break;
      case 'program':
      case 'subshell':
      case 'compound_statement': {
        const isLast = parent.namedChildren.findLast(({ type }) => type !== 'comment')?.id === node.id;
        if (next === '&' || !(isLast || (endsScript && parent.type === 'program'))) return false;
        break;
      }
      default:
        return false;
    }
  }
  return true;
}
