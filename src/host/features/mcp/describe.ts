// A server as a list shows it: enough to tell one from another, and nothing that may be a secret.
import { basename } from 'node:path';
import type { McpServerInfo } from '../../../contract/methods/mcp.ts';
import type { Declared } from './declared.ts';
import { type Entry, isEnabled, readEntry } from './entry.ts';

const scriptFile = /^[^-=][^=]*\.([cm]?[jt]s|py|rb|sh|jar)$/;
/** Programs that run a package, a module or an image. */
const runner = /^(npx|npm|pnpx|pnpm|yarn|bunx?|uvx?|pipx|python[\d.]*|docker|podman)$/;
/** What may stand before that name. After any other option, a word may be its value. */
const beforeName = /^(run|exec|dlx|tool|x|--|-y|--yes|-q|--quiet|-m|-u|-i|--rm|--init|--[\w-]+=.*)$/s;
const takesValue = /^(-e|--env|-v|--volume|--mount|--network|--from|--with|--directory|--python)$/;

export function describe({ name, source, file, entry }: Declared): McpServerInfo {
  const known = { name, source, file, enabled: isEnabled(entry) };
  try {
    const read = readEntry(entry);
    const { type, target, env, headers } = read;
    const shown =
      type === 'stdio' ? { target: programOf(target), runs: runsOf(read) } : { target: originOf(target) };
    return { ...known, type, ...shown, envNames: Object.keys(env), headerNames: Object.keys(headers) };
  } catch {
    // `mcp.status` says what is wrong with it.
    return { ...known, envNames: [], headerNames: [] };
  }
}

function originOf(address: string): string | undefined {
  const url = URL.parse(address);
  return url && /^https?:$/.test(url.protocol) ? url.origin : undefined;
}

/** A path may have spaces, and a broken entry may have its whole command line in `command`. */
function programOf(command: string): string | undefined {
  return /^[./~]\S*(?: (?!-)[^\s:=]+)* (?![-/])[^\s:=]*\/[^\s:=]+$/.test(command)
    ? command
    : command.split(' ')[0];
}

function runsOf({ target, args }: Entry): string | undefined {
  const isPlain = (word: string): boolean => !word.includes('://');
  const first = args.find((word, at) => !beforeName.test(word) && !isOptionOrValue(word, args[at - 1]));
  if (runner.test(basename(target)) && first && /^[\w@][\w@/.:-]*$/.test(first) && isPlain(first))
    return first;
  return args.find((word) => scriptFile.test(word) && isPlain(word) && !/\s-/.test(word));
}

function isOptionOrValue(word: string, before = ''): boolean {
  return takesValue.test(word) || takesValue.test(before);
}
