import { TroupeError } from '../contract/errors.ts';
import type { Result } from '../contract/methods/table.ts';
import type { ProductClient } from './product-client.ts';

/** Checks what was typed, and gives the step that writes it to the user's own file. */
export function configChange(
  key: string,
  text: string,
): (client: ProductClient) => Promise<Result<'config.patch'>> {
  const path = pathOf(key);
  const value =
    path.some((name) => name === 'env' || name === 'headers') && path.length > 3 ? text : read(text);
  return ({ config }) =>
    config.patch(nested(path, value)).catch((error) => {
      // A model may be named 4.5.
      if (error.code !== 'invalid_params' || typeof value === 'string' || typeof value === 'object')
        throw error;
      return config.patch(nested(path, text)).catch(() => Promise.reject(error));
    });
}

/** A name that has a dot in it goes in double quotes: `providers."llama.cpp".model`. */
export function pathOf(key: string): string[] {
  const name = /"(?:[^"\\]|\\.)*"|[^."]+/g;
  const names = key.match(name) ?? [];
  if (!key || names.join('.') !== key)
    throw new TroupeError('invalid_params', 'Give a key such as model, or retry.maxAttempts.');
  return names.map((it) => (it.startsWith('"') ? it.slice(1, -1).replace(/\\(.)/g, '$1') : it));
}

export function nested([name = '', ...rest]: string[], value: unknown): Record<string, unknown> {
  return { [name]: rest.length > 0 ? nested(rest, value) : value };
}

/** Variables or headers. `form` shows how to write one. */
export function pairs(given: string[], separator: string, form: string): Record<string, string> {
  return Object.fromEntries(
    given.map((pair) => {
      const at = pair.indexOf(separator);
      if (at < 1) throw new TroupeError('invalid_params', `Write it as ${form}.`);
      return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
    }),
  );
}

function read(text: string): unknown {
  try {
    return JSON.parse(text) ?? text;
  } catch {
    // `[::1]:8080` is an address.
    if (!/^\s*(\[.*\]|\{.*\})\s*$/s.test(text)) return text;
    const message = `The value is not JSON. Its strings go in double quotes: '["git status"]'`;
    throw new TroupeError('invalid_params', message);
  }
}
