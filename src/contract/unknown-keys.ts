// A param that nothing would read is an error, since whoever gave it believes that it has an effect.
import { closestMatch } from 'leven';
import { z } from 'zod';
import { TroupeError } from './errors.ts';
import { isRecord } from './json.ts';
import { limits } from './limits.ts';
import { head } from './text.ts';

export interface UnknownKey {
  /** Of the object that has it. */
  path: (string | number)[];
  key: string;
  known: string[];
  /** The param that it is another name for, and that was given a different value. */
  repeats?: string;
}

/** The keys, at any depth, that parsing would drop or refuse. One that is `undefined` was not given. */
export function unknownKeys(
  schema: z.core.$ZodType,
  value: unknown,
  path: UnknownKey['path'] = [],
): UnknownKey[] {
  if (typeof value !== 'object' || value === null) return [];
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return unknownKeys(def.innerType, value, path);
  if (def.type === 'pipe') return unknownKeys(def.in, value, path);
  if (def.type === 'union') {
    // An option that fits as it is gives none.
    const fitting = def.options.filter((option) => fits(option, value, def));
    const [fewest = []] = fitting
      .map((it) => unknownKeys(it, value, path))
      .sort((a, b) => a.length - b.length);
    return fewest;
  }
  if (def.type === 'array' && Array.isArray(value))
    return value.flatMap((item, index) => unknownKeys(def.element, item, [...path, index]));
  if (!isRecord(value) || (def.type !== 'object' && def.type !== 'record')) return [];
  const shape = def.type === 'object' ? def.shape : {};
  const rest = def.type === 'object' ? def.catchall : def.valueType;
  return Object.entries(value).flatMap(([key, field]) => {
    const inner = Object.hasOwn(shape, key) ? shape[key] : rest;
    if (inner && inner._zod.def.type !== 'never') return unknownKeys(inner, field, [...path, key]);
    return field === undefined ? [] : { path, key, known: Object.keys(shape) };
  });
}

/** For a function's options, which no schema reads. The type makes `known` name every one. */
export function requireKnownOptions<Options extends object>(
  caller: string,
  options: Options,
  known: Record<keyof Options, true>,
): void {
  const unknown = Object.entries(options).flatMap(([key, value]) =>
    value === undefined || Object.hasOwn(known, key) ? [] : { path: [], key, known: Object.keys(known) },
  );
  if (unknown.length > 0)
    throw new TroupeError('invalid_params', `Wrong options for ${caller}:\n${explainUnknown(unknown)}`);
}

/** By its tag where it has one, so that a misspelt field is named even if the right one is required. */
function fits(option: z.core.$ZodType, value: object, union: z.core.$ZodUnionDef): boolean {
  const tag = 'discriminator' in union && String(union.discriminator);
  if (!tag || !isRecord(value)) return z.safeParse(option, value).success;
  return [...(option._zod.propValues?.[tag] ?? [])].some((it) => it === value[tag]);
}

/** The known name that is a typo away, if one is. */
export function nearName(name: string, known: readonly string[]): string | undefined {
  const letters = (it: string): string => it.toLowerCase().replace(/[^a-z]/g, '');
  const match = closestMatch(letters(name), known.map(letters), { maxDistance: name.length > 3 ? 2 : 1 });
  return known.find((it) => letters(it) === match);
}

export function pathText(path: UnknownKey['path']): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return head(steps.join('').replace(/^\./, ''), limits.nameLength);
}

/** A line for each. It names keys but never a value, which could be a secret. */
export function explainUnknown(keys: readonly UnknownKey[]): string {
  const lines = keys.slice(0, limits.unknownKeysNamed).map(({ path, key, known, repeats }) => {
    const name = JSON.stringify(pathText([...path, key]));
    if (repeats)
      return `✖ ${name} is another name for "${repeats}", and their values differ. Give only "${repeats}".`;
    const near = nearName(key, known);
    const where = path.length > 0 ? ` of ${pathText(path)}` : '';
    const right = known.length > 0 ? `The params${where} are: ${known.join(', ')}.` : 'It takes none.';
    return `✖ Unknown param ${name}. ${near ? `Did you mean "${near}"? ` : ''}${right}`;
  });
  if (keys.length > lines.length) lines.push(`✖ And ${keys.length - lines.length} more.`);
  return lines.join('\n');
}
