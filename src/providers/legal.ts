// The forms of a tool call's id, name and input that every provider accepts.
import { isRecord, isTooDeep } from '../contract/json.ts';

/** Gives each call of one history its own id: the provider's where that will do, else a made one. */
export function uniqueIds(): (wanted?: string) => string {
  const used = new Set<string>();
  let made = 0;
  return (wanted = '') => {
    let id = wanted;
    // Nine letters and digits is the narrowest form that any provider asks for.
    while (used.has(id) || !/^[\w-]{1,40}$/.test(id)) id = `t${(++made).toString(36).padStart(8, '0')}`;
    used.add(id);
    return id;
  };
}

export function legalName(name: string): string {
  const plain = name.slice(0, 64).replace(/[^\w-]/g, '_');
  return /^[A-Za-z_]/.test(plain) ? plain : `_${plain.slice(0, 63)}`;
}

/** An object with well-formed text in it. Anything that can't be made one is `{}`. */
export function legalInput(input: unknown): unknown {
  if (!isRecord(input) || isTooDeep(input)) return {};
  return wellFormed(input);
}

function wellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key.toWellFormed(), wellFormed(inner)]),
  );
}
