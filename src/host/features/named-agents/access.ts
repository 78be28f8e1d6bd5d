// What an agent's file says of tools, as a ceiling and rules. Whatever can't be read narrows, and never widens.
import { subjectOf } from '../../../actors/agents/definition.ts';
import { agentToolNames } from '../../../actors/agents/tools.ts';
import { narrowest } from '../../../actors/agents/turns.ts';
import type { AgentDefinition, AgentRule, ToolScope } from '../../../contract/agent.ts';
import { messageOf } from '../../../contract/errors.ts';
import { isRecord } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import { builtinTools } from '../../../tools/builtin.ts';
import { meantName } from '../../../tools/params/shape.ts';
import { fitsWildcards, toolNamed } from '../../../tools/policy/tool-rules.ts';
import { entriesOf } from '../prompts/allowed-tools.ts';
import type { AgentFields } from './agent-file.ts';

export type Access = Pick<AgentDefinition, 'tools' | 'rules'>;
/** Takes what is not in force as it was written, and why. */
export type Note = (subject: string, why: string) => void;

interface Permission extends ToolScope {
  action: 'allow' | 'ask' | 'deny';
}

const known = [
  ...builtinTools.map(({ descriptor }) => descriptor.name),
  ...agentToolNames,
  ...['apply_patch', 'skill', 'remember', 'recall'],
];

/** OpenCode's names that are not ours in another spelling. */
const openCodeNames: Record<string, string[] | undefined> = {
  edit: ['edit', 'write'],
  question: ['ask_user'],
  // Our `read` and `edit` do the work of these, and have keys of their own.
  list: [],
  patch: [],
  apply_patch: [],
  todoread: [],
};

const fileTools = ['read', 'glob', 'grep', 'edit', 'write'];

/** `layers` are the files that make up one agent, the last of which has the last word. */
export function accessOf(layers: AgentFields[], note: Note): Access {
  const all = (key: string): unknown[] => layers.flatMap((it) => (it.has(key) ? [it.get(key)?.value] : []));
  const permissions = layers.flatMap((it) => {
    const [tools, permission] = [it.get('tools')?.value, it.get('permission')?.value];
    const map = typeof permission === 'string' ? { '*': permission } : (permission ?? {});
    if (!isRecord(map)) throw new Error('Its `permission` must give "allow", "ask" or "deny" for each tool.');
    return [...Object.entries(isRecord(tools) ? tools : {}), ...Object.entries(map)];
  });
  const list = all('tools').findLast((it) => !isRecord(it));
  const parts = [
    list === undefined ? { rules: [] } : fromList(list, note),
    ...all('disallowedtools').map((it) => fromDenials(it, note)),
    fromPermissions(permissions, note),
  ];
  const tools = parts.map((it: Access) => it.tools).reduce(narrowest);
  return { tools, rules: parts.flatMap(({ rules }) => rules) };
}

function requireFew(entries: unknown[]): void {
  if (entries.length > limits.agentToolEntries)
    throw new Error(`It names over ${limits.agentToolEntries} tools and patterns (agentToolEntries).`);
}

function textOf(field: unknown, key: string): string {
  const items = [field].flat();
  if (!items.every((it) => typeof it === 'string'))
    throw new Error(`Its \`${key}\` must be a list of names.`);
  return items.join(', ');
}

/** As `Read, Bash(git diff:*), mcp__docs`. */
function scopesIn(text: string, note: Note): ToolScope[] {
  const entries = entriesOf(text);
  requireFew(entries);
  return entries.flatMap((entry): ToolScope[] => {
    const [, name = '', brackets = ''] = /^([^\s(]+)\s*(.*)$/s.exec(entry) ?? [];
    if (brackets && !brackets.endsWith(')')) throw new Error(`Its "${name}(" is never closed. Add the ")".`);
    if (/^notebook_?edit$/i.test(name)) return [{ tool: 'edit', scope: '*.ipynb' }];
    const tool = /^mcp__/i.test(name)
      ? name.replace(/^mcp__/i, 'mcp__').replace(/^mcp__(?!.*(__|\*)).+/, '$&__*')
      : (meantName(toolNamed(name), known) ?? meantName(name, known) ?? name);
    if (!tool.startsWith('mcp__') && !known.some((it) => fitsWildcards(it, tool)))
      note(`the tool ${name}`, 'Troupe has no tool of that name.');
    const scope = brackets.slice(1, -1).trim();
    if (!brackets || scope === '*') return [{ tool }];
    if (!scope) throw new Error(`Its "${name}()" has empty brackets. Fill them, or take them out.`);
    return (tool === 'agent_spawn' ? scope.split(',') : [scope]).map((it) => ({ tool, scope: it.trim() }));
  });
}

function isTestable(about: ToolScope, list: Permission['action'], note: Note): boolean {
  try {
    subjectOf(about, list);
    return true;
  } catch (error) {
    const outcome = list === 'allow' ? 'It allows nothing.' : 'It holds for every call.';
    note(`${about.tool}(${about.scope})`, `${messageOf(error)} ${outcome}`);
    return false;
  }
}

/** A tool that is listed only with scopes asks for any other use. */
function fromList(field: unknown, note: Note): Access {
  const text = textOf(field, 'tools');
  if (/^[\s["'-]*(\*|all( tools)?|inherit)[\s\]"']*$/i.test(text)) return { rules: [] };
  const scopes = scopesIn(text, note);
  if (scopes.length === 0 && !Array.isArray(field) && !/^\[\s*\]$/.test(text))
    note('tools', 'It names none, so the agent has none. Take the line out to give it all.');
  const tools = [...new Set(scopes.map(({ tool }) => tool))];
  const rules = tools.flatMap((tool): AgentRule[] => {
    const own = scopes.filter((it) => it.tool === tool);
    if (own.some(({ scope }) => !scope)) return [];
    return [{ list: 'ask', tool, unless: own.filter((it) => isTestable(it, 'allow', note)) }];
  });
  return { tools, rules };
}

function fromDenials(field: unknown, note: Note): Access {
  const text = textOf(field, 'disallowedTools');
  const scopes = /(^|[,["'\n-])[ \t]*\*/.test(text.replace(/\([^()]*\)/g, ''))
    ? [{ tool: '*' }]
    : scopesIn(text, note);
  return {
    rules: scopes.map((it) => ({
      list: 'deny',
      ...(isTestable(it, 'deny', note) ? it : { tool: it.tool }),
      unless: [],
    })),
  };
}

/** OpenCode calls an MCP tool `server_tool`, and either part may have underscores of its own. */
function toolsOfOpenCode(name: string): string[] {
  if (Object.hasOwn(openCodeNames, name.toLowerCase())) return openCodeNames[name.toLowerCase()] as string[];
  const own = meantName(toolNamed(name), known);
  if (own || name === '*') return [own ?? name];
  const splits = [...name.matchAll(/_/g)].map(({ index }) => `${name.slice(0, index)}_${name.slice(index)}`);
  return [name, ...(splits.length > 0 ? splits : [name]).map((it) => `mcp__${it}`)];
}

function actionOf(value: unknown, name: string): Permission['action'] {
  const word = String(value).toLowerCase();
  if (/^(allow|true|yes)$/.test(word)) return 'allow';
  if (/^(deny|false|no)$/.test(word)) return 'deny';
  if (word === 'ask') return word;
  throw new Error(`It has ${JSON.stringify(value)} for "${name}". Write "allow", "ask" or "deny".`);
}

/** OpenCode's maps, in which the last entry that fits a call decides. An `allow` only lifts the entries above it. */
function fromPermissions(entries: [string, unknown][], note: Note): Access {
  const outside: AgentRule[] = [];
  const given = entries.flatMap(([name, value]) =>
    Object.entries(isRecord(value) ? value : { '*': value }).map(([pattern, it]) => ({ name, pattern, it })),
  );
  requireFew(given);
  let all = given.flatMap(({ name, pattern, it }): Permission[] => {
    const action = actionOf(it, name);
    if (name === 'external_directory' && pattern === '*') {
      const inside = (tool: string): ToolScope[] => [{ tool, scope: './**' }];
      if (action !== 'allow')
        outside.push(...fileTools.map((tool) => ({ list: action, tool, unless: inside(tool) })));
      return [];
    }
    const tools = name === 'external_directory' && action !== 'allow' ? fileTools : toolsOfOpenCode(name);
    if (tools[0] === name && !known.includes(name) && /^([^_*]+|doom_loop|external_directory)$/.test(name))
      note(`the permission ${name}`, 'Troupe has no tool of that name.');
    return tools.flatMap((tool): Permission[] => {
      if (pattern === '*') return [{ tool, action }];
      // There `*` also crosses folders.
      const scope = fileTools.includes(tool)
        ? pattern.replace(/\/\*(?!\*)/, '/**/*').replace(/\*\*\/\*$/, '**')
        : pattern;
      if (isTestable({ tool, scope }, action, note)) return [{ tool, scope, action }];
      return action === 'allow' ? [] : [{ tool, action }];
    });
  });

  // What follows a denial of everything is a ceiling.
  const start = all.findLastIndex(({ tool, scope, action }) => tool === '*' && !scope && action === 'deny');
  all = all.slice(start + 1);
  const lifted = [...new Set(all.filter(({ action }) => action !== 'deny').map(({ tool }) => tool))];
  if (start >= 0) all.unshift(...lifted.map((tool): Permission => ({ tool, action: 'deny' })));

  const rules = all.flatMap(({ action, ...about }, at): AgentRule[] => {
    if (action === 'allow') return [];
    const unless = all
      .slice(at + 1)
      .filter((it) => it.action === 'allow' || (it.action === 'ask' && action === 'deny'))
      .filter(({ tool }) => fitsWildcards(about.tool, tool) || fitsWildcards(tool, about.tool))
      .map(({ tool, scope }) => ({ tool, scope }));
    const isLifted = unless.some(({ tool, scope }) => !scope && fitsWildcards(about.tool, tool));
    return isLifted ? [] : [{ list: action, ...about, unless }];
  });
  return { tools: start >= 0 ? lifted : undefined, rules: [...rules, ...outside] };
}
