// Mends the slips in a call that have one meaning. Whatever it can't mend it leaves, for `readParams` to refuse.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { Tool } from '../tool.ts';
import { meantName, meantParam, type Shape, shapeOf } from './shape.ts';

interface Call {
  name: string;
  input: unknown;
}

/** `tools` are those that the caller may use, so no spelling leads to any other. */
export function meantTool(name: string, tools: readonly Tool[]): Tool | undefined {
  const byName = new Map(tools.map((tool) => [tool.descriptor.name, tool]));
  const bare = name.replace(/^functions\./, '');
  return byName.get(meantName(bare, [...byName.keys()], (it) => byName.get(it)?.aliases?.names) ?? '');
}

export function mendCall({ name, input }: Call, tools: readonly Tool[]): Call {
  const tool = meantTool(name, tools);
  if (!tool) return { name, input };
  const { inputSchema } = tool.descriptor;
  const mended = mendValue(input, inputSchema, tool);
  // Text that held JSON may have made it deeper than an event can carry.
  const isKept = isTooDeep(mended, limits.jsonDepth / 2) || isDeepStrictEqual(mended, input);
  return { name: tool.descriptor.name, input: isKept ? input : mended };
}

function mendValue(given: unknown, schema: unknown, tool: Tool): unknown {
  if (!isRecord(schema)) return given;
  const shape = shapeOf(schema, tool.descriptor.inputSchema);
  const value = typeof given === 'string' ? fromText(given, shape) : given;
  if (Array.isArray(value)) return value.map((item) => mendValue(item, shape.items, tool));
  return isRecord(value) ? mendFields(value, shape, tool) : value;
}

function fromText(text: string, { types, choices }: Shape): unknown {
  const words = choices.filter((choice) => typeof choice === 'string');
  if (words.length > 0) return meantName(text, words) ?? text;
  if (types.length === 0 || types.includes('string')) return text;
  const value = unquoted(text);
  const type = Array.isArray(value) ? 'array' : typeof value;
  return types.includes(type) || (Number.isInteger(value) && types.includes('integer')) ? value : text;
}

/** What a text holds as JSON, however often it was encoded; or else the text. */
export function unquoted(text: string): unknown {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === 'string') return unquoted(value);
    // A long id would lose its last digits.
    const isRounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return value === null || isRounded || isTooDeep(value, limits.jsonDepth / 2) ? text : value;
  } catch {
    return text;
  }
}

function mendFields(given: Record<string, unknown>, shape: Shape, tool: Tool): Record<string, unknown> {
  const { params, rest } = shape;
  const mended = new Map<string, unknown>();
  // The right names go first, so that of two spellings that differ it is the wrong one that is left.
  const keys = Object.keys(given).sort((a, b) => Number(params.has(b)) - Number(params.has(a)));
  for (const key of keys) {
    const name = meantParam(key, shape, tool.aliases) ?? key;
    const meant = Object.entries(converted(name, given[key], given, shape, tool) ?? { [name]: given[key] });
    const fields = meant.map(([it, value]) => [it, mendValue(value, params.get(it) ?? rest, tool)] as const);
    const clashes = fields.some(
      ([it, value]) => value !== null && !isDeepStrictEqual(mended.get(it) ?? value, value),
    );
    if (clashes) mended.set(key, given[key]);
    else for (const [it, value] of fields) mended.set(it, mended.get(it) ?? value);
  }
  return Object.fromEntries(mended);
}

function converted(
  name: string,
  value: unknown,
  beside: Record<string, unknown>,
  { params }: Shape,
  { aliases }: Tool,
): Record<string, unknown> | undefined {
  const converters = aliases?.convert ?? {};
  const found = meantName(name, Object.keys(converters));
  const fields = found && converters[found]?.(typeof value === 'string' ? unquoted(value) : value, beside);
  return fields && Object.keys(fields).every((key) => params.has(key)) ? fields : undefined;
}
