import { createHash } from 'node:crypto';
import { z } from 'zod';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { McpTool } from '../../contract/methods/mcp.ts';
import { head, oneLine } from '../../contract/text.ts';
import { checkSchema } from '../../tools/json-schema.ts';
import type { Entry } from './entry.ts';

type Schema = Record<string, unknown>;

const listed = z.object({
  name: z.string().min(1).max(limits.nameLength),
  description: z.string().nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
  annotations: z.object({ readOnlyHint: z.boolean().nullish() }).nullish(),
});

/** What every provider takes for a tool's name. */
const longestName = 64;
const legal = (name: string): string => name.replace(/[^\w-]/g, '_');
const mark = (name: string): string => `_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;

/** How the names of a server's tools start. No other server's do, and room is left for the tool's own. */
export function prefixOf(server: string): string {
  const isPlain = server.length <= 32 && server === legal(server) && !/__|_$/.test(server);
  return `mcp__${isPlain ? server : (legal(server).slice(0, 16) + mark(server)).replace(/_+/g, '_')}__`;
}

/** A name that had to be changed ends in a hash of the real one, so it depends on no other tool. */
function aliasOf(server: string, tool: string): string {
  const name = prefixOf(server) + legal(tool);
  if (name.length <= longestName && tool === legal(tool)) return name;
  return name.slice(0, longestName - mark(tool).length) + mark(tool);
}

/** The tools that can be offered, by name. One that a provider would refuse must not fail every request. */
export async function offeredTools(
  server: string,
  { includeTools, excludeTools }: Entry,
  all: unknown[],
): Promise<{ tools: McpTool[]; warnings: string[] }> {
  const tools = new Map<string, McpTool>();
  const warnings: string[] = [];
  for (const given of all) {
    const toolName = String(Object(given).name);
    if (excludeTools.includes(toolName) || includeTools?.includes(toolName) === false) continue;
    if (tools.size + warnings.length >= limits.mcpToolsPerServer) {
      warnings.push(`It has more than ${limits.mcpToolsPerServer} tools. Choose some with "includeTools".`);
      break;
    }
    const warn = (what: string): number =>
      warnings.push(oneLine(`The tool "${toolName}" ${what}.`, limits.previewLength));
    try {
      const { data, error } = listed.safeParse(given);
      if (!data) throw new Error(z.prettifyError(error));
      const name = aliasOf(server, toolName);
      if (tools.has(name)) throw new Error('it is listed twice');
      const schema = data.inputSchema ?? {};
      if (JSON.stringify(schema).length > limits.mcpSchemaLength) {
        throw new Error(`its schema is longer than ${limits.mcpSchemaLength} characters`);
      }
      await checkSchema(schema);
      const inputSchema = flattened(schema);
      if (schema.anyOf || schema.oneOf || schema.allOf)
        warn("had the choices at its schema's root merged into one object");
      const description = head(data.description ?? '', limits.mcpDescriptionLength).toWellFormed();
      const readOnly = data.annotations?.readOnlyHint === true;
      tools.set(name, { name, server, toolName, description, inputSchema, readOnly });
    } catch (error) {
      warn(`is left out: ${messageOf(error)}`);
    }
  }
  return { tools: [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), warnings };
}

/** Providers want a plain object at the root. The server still judges the input by its own, stricter schema. */
function flattened(root: Schema): Schema {
  const {
    $schema: _,
    anyOf = [],
    oneOf = [],
    allOf = [],
    not: _not,
    enum: _enum,
    ...rest
  } = resolved(root, root);
  const partsOf = (list: unknown): Schema[] => (list as unknown[]).map((it) => resolved(Object(it), root));
  const [choices, parts] = [
    [...partsOf(anyOf), ...partsOf(oneOf)],
    [rest, ...partsOf(allOf)],
  ];
  const takesObject = ({ type = 'object' }: Schema): boolean => [type].flat().includes('object');
  const objects = choices.filter(takesObject);
  if (!parts.every(takesObject) || (choices.length > 0 && objects.length === 0)) {
    throw new Error('its input is not an object');
  }
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of [...parts, ...objects].flatMap((it) => Object.entries(it.properties ?? {}))) {
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  }
  const properties = [...forms].map(([name, all]) => [
    name,
    all.size > 1 ? { anyOf: [...all.values()] } : [...all.values()][0],
  ]);
  const needs = (it: Schema): string[] => (it.required ?? []) as string[];
  const inEvery = objects.flatMap(needs).filter((name) => objects.every((it) => needs(it).includes(name)));
  const required = [...new Set([...parts.flatMap(needs), ...inEvery])];
  return {
    ...rest,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
}

/** With what its `$ref` leads to, where that is one of the root's own definitions. */
function resolved({ $ref, ...rest }: Schema, root: Schema): Schema {
  if ($ref === undefined) return rest;
  const [, group = '', name = ''] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String($ref)) ?? [];
  const target = (root[group] as Record<string, Schema> | undefined)?.[name];
  if (!target || target.$ref) throw new Error("a $ref at its schema's root leads to no definition");
  return { ...target, ...rest };
}
