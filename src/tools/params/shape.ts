// What a tool's JSON Schema says of one value. Where it could mean several things, it is taken to say nothing.
import { isRecord } from '../../contract/json.ts';
import type { Aliases } from '../tool.ts';

export interface Shape {
  /** Empty where the schema leaves it open. */
  types: unknown[];
  choices: unknown[];
  items: unknown;
  /** The schema of each listed param. */
  params: Map<string, unknown>;
  /** The schema of the values of the other keys. */
  rest: unknown;
  /** What it says of a key that it does not list. */
  others: 'allowed' | 'refused' | 'unsaid';
}

/** Each of these may bring in keys that `properties` does not list. */
const widening = [
  ...['$ref', '$dynamicRef', 'allOf', 'anyOf', 'oneOf', 'if'],
  ...['dependentSchemas', 'dependencies', 'propertyNames', 'unevaluatedProperties'],
];

export function shapeOf(given: unknown, root: unknown): Shape {
  const schema = resolved(given, root, new Set());
  const { properties, patternProperties, additionalProperties } = schema;
  const params = new Map(isRecord(properties) ? Object.entries(properties) : []);
  const isOpen =
    additionalProperties ||
    !properties ||
    widening.some((word) => word in schema) ||
    listOf(schema.required).some((name) => !params.has(String(name)));
  const isClosed = additionalProperties === false && !patternProperties;
  return {
    types: listOf(schema.type),
    choices: listOf(schema.enum),
    items: schema.prefixItems ? undefined : schema.items,
    params,
    rest: patternProperties ? undefined : additionalProperties,
    others: isClosed ? 'refused' : isOpen || patternProperties ? 'allowed' : 'unsaid',
  };
}

/** Sees through a reference, and through "this or null", which is how many servers write an optional param. */
function resolved(schema: unknown, root: unknown, seen: Set<unknown>): Record<string, unknown> {
  if (!isRecord(schema) || seen.has(schema)) return {};
  if (schema.type || schema.properties) return schema;
  seen.add(schema);
  if (typeof schema.$ref === 'string' && schema.$ref.startsWith('#/')) {
    const steps = schema.$ref.slice(2).split('/');
    const target = steps.reduce((at, step) => (isRecord(at) ? at[step] : undefined), root);
    return resolved(target, root, seen);
  }
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].flatMap(listOf);
  const [only, ...more] = branches.filter((branch) => Object(branch).type !== 'null');
  return only && more.length === 0 ? resolved(only, root, seen) : schema;
}

function listOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

/** Equal for `WebFetch` and `web_fetch`. A flag stays as it is, since `-c` is not `-C`, and so does MCP's `__`. */
export function folded(name: string): string {
  return name.startsWith('-') ? name : name.toLowerCase().replace(/(?<=[a-z\d])[_-](?=[a-z\d])/g, '');
}

/** The name that a spelling stands for, unless it could stand for several. */
export function meantName(
  given: string,
  names: readonly string[],
  otherNames: (name: string) => readonly string[] | undefined = () => [],
): string | undefined {
  if (names.includes(given)) return given;
  const wanted = folded(given);
  const isSame = (name: string): boolean => folded(name) === wanted;
  const own = names.filter(isSame);
  const found = own.length > 0 ? own : names.filter((name) => otherNames(name)?.some(isSame));
  return found.length === 1 ? found[0] : undefined;
}

/** The listed param that a key stands for. Where any key is allowed, each stands for itself. */
export function meantParam(key: string, { params, others }: Shape, aliases?: Aliases): string | undefined {
  if (params.has(key)) return key;
  if (others === 'allowed') return undefined;
  return meantName(key, [...params.keys()], (name) => aliases?.params?.[name]);
}
