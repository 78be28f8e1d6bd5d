import { z } from 'zod';
import { limits } from '../../../contract/limits.ts';
import type { McpTool } from '../../../contract/methods/mcp.ts';
import { head, oneLine } from '../../../contract/text.ts';
import { explained } from '../../../system/own-fault.ts';
import { checkSchema } from '../../../tools/json-schema.ts';
import type { Entry } from './entry.ts';
import { aliasOf } from './names.ts';

const listed = z.object({
  name: z.string().min(1).max(limits.nameLength),
  description: z.string().nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
  annotations: z.object({ readOnlyHint: z.boolean().nullish() }).nullish(),
});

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
      if (![schema.type ?? 'object'].flat().includes('object')) throw new Error('its input is not an object');
      const inputSchema = { properties: {}, ...schema, type: 'object' };
      const description = head(data.description ?? '', limits.mcpDescriptionLength).toWellFormed();
      const readOnly = data.annotations?.readOnlyHint === true;
      tools.set(name, { name, server, toolName, description, inputSchema, readOnly });
    } catch (error) {
      warn(`is left out: ${explained(error)}`);
    }
  }
  return { tools: [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), warnings };
}
