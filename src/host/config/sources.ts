import { valueAt } from '../../contract/config.ts';
import { isRecord } from '../../contract/json.ts';
import type { Result } from '../../contract/methods/table.ts';
import { variableOf } from '../../contract/variables.ts';
import type { Json } from './validate.ts';

type Entry = Result<'config.readEffective'>['entries'][number];

export interface Layer {
  source: Entry['source'];
  value: Json;
  file?: string;
}

/** Each value of the config in force, with the highest of `layers` that gives it. */
export function entriesOf(value: unknown, layers: Layer[], path: string[] = []): Entry[] {
  if (isRecord(value) && Object.keys(value).length > 0) {
    return Object.entries(value).flatMap(([key, inner]) => entriesOf(inner, layers, [...path, key]));
  }
  if (value === undefined) return [];
  const key = path.map((name) => (/^[\w$-]+$/.test(name) ? name : JSON.stringify(name))).join('.');
  const givers = layers.filter((layer) => valueAt(layer.value, path) !== undefined);
  const { source = 'default', file } = givers.at(-1) ?? {};
  // A Project's rules add to the user's.
  const isJoined = source === 'project' && path[0] === 'execPolicy';
  const from = isJoined ? givers.map((layer) => layer.file).join(' and ') : file;
  return [{ key, value, source, from: source === 'environment' ? variableOf(key) : from }];
}
