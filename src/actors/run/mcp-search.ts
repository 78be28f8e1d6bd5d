// Many MCP tools would crowd every request. They are then only named, and two tools stand in for them: one gives
// their schemas as a result, and one calls them. So the list of tools never changes, and the cache keeps matching.
import { z } from 'zod';
import type { ToolUse } from '../../contract/entry.ts';
import { isRecord, isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { ToolDescriptor } from '../../contract/model.ts';
import { estimateTool } from '../../providers/estimate.ts';
import { defineTool } from '../../tools/define.ts';
import type { Tool } from '../../tools/tool.ts';

/** A call that names a tool becomes that tool's before it is stored, so only one that names none is run. */
export const mcpCall = defineTool({
  name: 'mcp_call',
  description: 'Call an MCP tool, once mcp_search has given you its schema.',
  input: z.object({
    name: z.string().min(1).describe("The tool's full name."),
    // Some providers send nothing for an object whose properties they were not told.
    arguments: z.string().optional().describe('Its arguments, as the text of one JSON object.'),
  }),
  intent: () => ({ kind: 'none' }),
  run: async () => {
    throw new Error(
      "Nothing was called. Give only `name` and `arguments`, which holds the tool's own params.",
    );
  },
});

/** The call of the real tool, so that the gate, hooks and people see that one. */
export function unwrapped(use: ToolUse, tools: readonly Tool[]): ToolUse {
  const { name, arguments: given, ...others } = isRecord(use.input) ? use.input : {};
  if (use.inputError || typeof name !== 'string' || !name || Object.keys(others).length > 0) return use;
  const [only, another] = tools.filter((it) => it.server && it.descriptor.name.endsWith(`__${name}`));
  const isWhole = tools.some(({ descriptor }) => descriptor.name === name);
  const call = { ...use, name: only && !another && !isWhole ? only.descriptor.name : name, via: use.name };
  try {
    const input: unknown = typeof given === 'string' ? JSON.parse(given || '{}') : (given ?? {});
    if (!isTooDeep(input)) return { ...call, input };
    return { ...call, input: {}, inputError: `They nest deeper than ${limits.jsonDepth} levels.` };
  } catch {
    return { ...call, input: {}, inputError: '`arguments` is not valid JSON.' };
  }
}

/** The MCP server in a tool's name. */
export function serverIn(name: string): string | undefined {
  return /^mcp__(.+?)__/.exec(name)?.[1];
}

export function areTooMany(tools: readonly Tool[], window: number): boolean {
  const tokens = tools.reduce((total, { descriptor }) => total + estimateTool(descriptor), 0);
  return tools.length > limits.mcpToolsOffered || tokens > window * limits.mcpToolsShare;
}

const definition = defineTool({
  name: 'mcp_search',
  description:
    "Get the schemas of MCP tools, to call them with mcp_call. Search by tools' names, or by words for what you need. The tools:",
  input: z.object({ query: z.string().min(1).max(1024) }),
  parallel: true,
  intent: () => ({ kind: 'none' }),
  run: async () => ({ text: 'No MCP tool matches. Try other words, or the name of a server.' }),
});

export function mcpSearch(tools: readonly Tool[], names = ''): Tool {
  const description = `${definition.descriptor.description}\n${names}`;
  const tool: typeof definition = {
    ...definition,
    descriptor: { ...definition.descriptor, description },
    async run(input, context) {
      const found = ranked(tools, input.query);
      if (found.length === 0) return definition.run(input, context);
      const others = found.slice(limits.mcpSchemasFound).map(({ name }) => name);
      const schemas = found.slice(0, limits.mcpSchemasFound).map((it) => JSON.stringify(it));
      const more = others.length > 0 ? `These match less well: ${listed(others, limits.mcpNamesLength)}` : [];
      return { text: schemas.concat(more).join('\n\n') };
    },
  };
  return tool;
}

/** A line for each server, in an equal share of the length. */
export function namesOf(tools: readonly Tool[], window: number): string {
  const byPrefix = new Map<string, string[]>();
  for (const { descriptor } of tools) {
    const prefix = `mcp__${serverIn(descriptor.name)}__`;
    const name = descriptor.name.slice(prefix.length);
    if (!byPrefix.get(prefix)?.push(name)) byPrefix.set(prefix, [name]);
  }
  const length = Math.min(limits.mcpNamesLength, window * limits.mcpToolsShare) / byPrefix.size;
  return [...byPrefix].map(([prefix, names]) => `${prefix}NAME: ${listed(names, length)}`).join('\n');
}

function listed(names: string[], length: number): string {
  let used = 0;
  const shown = names.filter((name) => {
    used += name.length + 2;
    return used <= length;
  });
  const rest = names.length - shown.length;
  return shown.concat(rest > 0 ? `${rest} more` : []).join(', ');
}

/** Tools that the query names come alone. Otherwise a rare word counts for more, and so does one in a name. */
function ranked(tools: readonly Tool[], query: string): ToolDescriptor[] {
  const all = tools.map(({ descriptor }) => descriptor);
  const terms = query
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const isNamed = ({ name }: ToolDescriptor, term: string): boolean =>
    `__${name}`.toLowerCase().endsWith(`__${term}`);
  if (terms.every((term) => all.some((it) => isNamed(it, term))))
    return all.filter((it) => terms.some((term) => isNamed(it, term)));

  const rows = all.map((tool) => ({
    tool,
    name: tool.name.slice(5).toLowerCase(),
    about: tool.description.toLowerCase(),
    score: 0,
  }));
  for (const word of new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))) {
    // "issues" should find `get_issue`.
    const stem = word.replace(/(?<=...)s$/, '');
    const holders = rows.filter(({ name, about }) => name.includes(stem) || about.includes(stem));
    for (const row of holders)
      row.score += (row.name.includes(stem) ? 3 : 1) * Math.log(1 + all.length / holders.length);
  }
  return rows
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}
