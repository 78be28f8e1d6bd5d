import { z } from 'zod';
import { isRecord } from '../../contract/json.ts';
import { explainUnknown, pathText, type UnknownKey } from '../../contract/unknown-keys.ts';
import type { Tool } from '../tool.ts';
import { meantName, meantParam, shapeOf } from './shape.ts';

/** A key that its schema does not list, and what becomes of it. */
interface Unlisted extends UnknownKey {
  fate: 'refused' | 'unused' | 'passedOn';
}

/** A mended call's input as its tool takes it, with a note for the result; or why it is refused. */
export function readParams(
  tool: Tool,
  given: unknown,
): { input: unknown; note?: string } | { reason: string } {
  const { name, inputSchema } = tool.descriptor;
  const unlisted = [...unlistedIn(given, inputSchema, [], tool)];
  const withFate = (wanted: Unlisted['fate']): Unlisted[] => unlisted.filter(({ fate }) => fate === wanted);
  const refused = withFate('refused');
  const parsed = tool.input.safeParse(given);
  if (refused.length > 0 || !parsed.success) {
    const faults = [explainUnknown(refused), parsed.error && z.prettifyError(parsed.error)];
    return { reason: [`Wrong arguments for ${name}:`, ...faults.filter(Boolean)].join('\n') };
  }
  const unused = [...new Set(withFate('unused').map(({ key }) => key))];
  const passedOn = withFate('passedOn')
    .filter(({ known }) => known.length > 0)
    .map(({ path, key }) => pathText([...path, key]));
  const notes = [
    unused.length > 0 && `[No effect here, so leave out: ${unused.join(', ')}.]`,
    passedOn.length > 0 &&
      `[Passed on, but not in the tool's schema, so perhaps ignored: ${passedOn.join(', ')}.]`,
  ];
  return { input: parsed.data, note: notes.filter(Boolean).join('\n') || undefined };
}

function* unlistedIn(
  value: unknown,
  schema: unknown,
  path: Unlisted['path'],
  tool: Tool,
): Generator<Unlisted> {
  if (!isRecord(schema) || typeof value !== 'object' || value === null) return;
  const shape = shapeOf(schema, tool.descriptor.inputSchema);
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* unlistedIn(item, shape.items, [...path, index], tool);
    return;
  }
  const { params, rest, others } = shape;
  const known = [...params.keys()];
  for (const [key, field] of Object.entries(value)) {
    if (params.has(key) || others === 'allowed') {
      yield* unlistedIn(field, params.get(key) ?? rest, [...path, key], tool);
    } else if (field !== null) {
      const meant = meantParam(key, shape, tool.aliases);
      const repeats = meant !== undefined && meant in value ? meant : undefined;
      const isPassedOn = others === 'unsaid' && tool.takesUnlisted && !repeats;
      const isUnused = !repeats && meantName(key, tool.aliases?.unused ?? []) !== undefined;
      yield { path, key, known, repeats, fate: isUnused ? 'unused' : isPassedOn ? 'passedOn' : 'refused' };
    }
  }
}
