import { isRecord } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { redact } from '../../contract/text.ts';
import { secretName } from '../../tools/secrets/launch-secrets.ts';
import { isSecret } from '../../tools/secrets/variables.ts';

/** What stands in for a value that may be a secret. */
export const hidden = redact('secret', ['secret']);

const isSecretName = (name: string): boolean => secretName.test(name) || /header/i.test(name);
/** Only such a word is hidden in an argument, so that nothing a shell would run can be. */
const plainWord = /^[\w.~+/=:@%?&-]+$/;
/** Variables that decide what a program loads or runs. Whoever agrees to a server must see them. */
const choosesCode =
  /^(\w*PATH|(LD|DYLD)_\w+|NODE_OPTIONS|PYTHON(HOME|STARTUP)|BASH_ENV|ENV|SHELL|HOME|(PERL5|RUBY)(OPT|LIB)|\w*JAVA_\w*OPTIONS|GIT_(SSH|SSH_COMMAND|EXEC_PATH)|npm_config_(registry|node_options|script_shell|userconfig)|(PIP|UV)_\w*INDEX(_URL)?)$/i;
/** It names which of the person's variables a server gets, and holds none. */
const reference = /^\$\{\w+\}$/;

/** Config as it may be shown: without `known` secrets, and without what stands where people put secrets. */
export function hideSecrets<Value>(value: Value, known: readonly string[]): Value {
  return hide(value, [], known) as Value;
}

/** Code as it may be shown. Only a plain word is hidden, so that nothing that would run can be. */
export function hideInCode(code: string, known: readonly string[]): string {
  return redact(code, known)
    .replace(/(?<=:\/\/)[\w.~%+-]{1,256}:[\w.~%+=-]{1,256}(?=@)/g, hidden)
    .replace(/(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g, hidden)
    .replace(
      /(?<![\w-])([\w-]{1,64})(['"]?\s{0,4}[:=]\s{0,4}['"`]|=)([\w.~+/=@%!#-]{6,})(?=['"`&])/g,
      (all, name, between) => (secretName.test(name) ? `${name}${between}${hidden}` : all),
    )
    .replace(/(?<=['"`])[\w-]{24,}(?=['"`])/g, (word) => (/\d/.test(word) ? hidden : word));
}

function hide(value: unknown, path: string[], known: readonly string[], depth = 0): unknown {
  // A repository's file may nest deeper than a frame can.
  if (depth > limits.jsonDepth / 4) return hidden;
  if (Array.isArray(value)) {
    return value.map((item, at) =>
      isSecretAfter(value[at - 1], item) ? hidden : hide(item, path, known, depth + 1),
    );
  }
  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, it]) => [key, hide(it, [...path, key], known, depth + 1)]),
    );
  }
  // A provider's `env` and `args` are an outside agent's, which is started as a server is.
  const isLaunch = path[0] === 'providers' && (path[2] === 'env' || path[2] === 'args');
  const inServer = path[0] === 'mcpServers' || isLaunch ? path.slice(2) : [];
  if (path[0] === 'providers' && path[2] === 'headers') return hidden;
  // Claude Code's settings. Their other variables, such as `NODE_OPTIONS`, may be what must be seen.
  if (path[0] === 'env' && typeof value === 'string' && isSecret(path[1] ?? '', value)) return hidden;
  if (inServer.at(-2) === 'env' && typeof value === 'string') {
    if (reference.test(value)) return value;
    if (choosesCode.test(path.at(-1) ?? '') && !isSecret(path.at(-1) ?? '', value))
      return hideInCode(value, known);
  }
  if (inServer.some((key) => key === 'env' || isSecretName(key))) return hidden;
  if (typeof value !== 'string') return value;
  if (path[0] === 'hooks') return path.includes('headers') ? hidden : hideInCode(value, known);
  const isAddress = /url$/i.test(path.at(-1) ?? '');
  return redact(
    isAddress || (inServer.length > 0 && plainWord.test(value)) ? hideInWord(value) : value,
    known,
  );
}

/** As in `--api-key abc` and `--header "Authorization: Bearer abc"`. */
function isSecretAfter(flag: unknown, value: unknown): boolean {
  if (typeof flag !== 'string' || !/^--[\w-]+$/.test(flag) || !isSecretName(flag)) return false;
  return typeof value === 'string' && !value.startsWith('-') && plainWord.test(value.replaceAll(' ', ''));
}

/** A URL's user and password, and the value of a `name=value` whose name tells of a secret. */
function hideInWord(word: string): string {
  return word
    .replace(/(?<=:\/\/)[^/?]*(?=@)/, hidden)
    .split(/(?=[?&])/)
    .map((pair) => {
      const [name = '', value] = pair.split('=', 2);
      return value && isSecretName(name) ? `${name}=${hidden}` : pair;
    })
    .join('');
}
