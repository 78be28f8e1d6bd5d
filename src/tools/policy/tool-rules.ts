// Rules in Claude Code's form, such as `Bash(git push:*)` and `Read(./.env)`, read into what the gate can test.
import type { Rights } from '../../contract/terms.ts';

/** What a rule is about. A `pattern` of paths is as in `denyRead`, and any other has `*` for any text. */
export type RuleSubject =
  | { kind: 'tool'; pattern: string; param?: { name: string; pattern: string } }
  | { kind: 'command' | 'site'; pattern: string }
  /** With no pattern, any path. */
  | { kind: 'read' | 'edit'; pattern?: string };

export type ToolRule = RuleSubject & {
  /** As it was written. */
  text: string;
  /** The file, or the flag, that it is from. */
  source: string;
  /** The calls that a rule which restricts lets pass. Only a named agent's rules have any. */
  unless?: { tool: string; subject: RuleSubject }[];
};

export interface ToolRules {
  deny: ToolRule[];
  ask: ToolRule[];
  allow: ToolRule[];
  /** Real folders that file tools treat as they do the Project. */
  folders: string[];
  /** What is wrong with each file that may hold a rule or a guard. While there is one, every call asks. */
  broken: string[];
}

export const noToolRules: ToolRules = { deny: [], ask: [], allow: [], folders: [], broken: [] };

/** Claude Code's names that are not ours in another letter case. */
const otherNames: Record<string, string> = {
  agent: 'agent_spawn',
  task: 'agent_spawn',
  multi_edit: 'edit',
  notebook_edit: 'edit',
  notebook_read: 'read',
  ls: 'read',
  bash_output: 'job_output',
  task_output: 'job_output',
  kill_shell: 'job_kill',
  kill_bash: 'job_kill',
  task_stop: 'job_kill',
  ask_user_question: 'ask_user',
};

/** These do only a part of what `edit` or `read` does here, so a rule against one must not stop all edits or reads. */
const partsOfTools: Record<string, RuleSubject> = {
  notebookedit: { kind: 'edit', pattern: '*.ipynb' },
  notebookread: { kind: 'read', pattern: '*.ipynb' },
  multiedit: { kind: 'tool', pattern: 'edit', param: { name: 'edits', pattern: '*' } },
  ls: { kind: 'tool', pattern: 'glob' },
};

/** The param that a bare word in brackets is about, and the params that a rule may name. */
const mainParams: Record<string, string> = { agent_spawn: 'agent', skill: 'name' };
const namedParams: Record<string, string> = {
  run_in_background: 'background',
  dangerouslyDisableSandbox: 'unsandboxed',
  subagent_type: 'agent',
  model: 'model',
};

/** Other agents write `WebFetch` for `web_fetch`. */
export function toolNamed(name: string): string {
  if (name.includes('_')) return name;
  const spelled = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
  return Object.hasOwn(otherNames, spelled) ? (otherNames[spelled] as string) : spelled;
}

/** Throws, with a sentence for people, where the rule can't be kept as it was meant. */
export function readToolRule(text: string, list: 'deny' | 'ask' | 'allow'): RuleSubject {
  const [, name, given] = /^\s*([\w*.-]+)\s*(?:\((.*)\))?\s*$/s.exec(text) ?? [];
  if (!name) throw new Error('Write it as Tool or Tool(pattern).');
  const [tool, scope = '*'] = [toolNamed(name), given?.trim() || undefined];
  if (tool.includes('*') && list === 'allow' && !/^mcp__[^*]+__/.test(tool))
    throw new Error("A wildcard may allow only one MCP server's tools.");
  if (scope === '*') {
    const narrower = name.toLowerCase();
    if (Object.hasOwn(partsOfTools, narrower) && list !== 'allow')
      return partsOfTools[narrower] as RuleSubject;
    if (tool === 'read' || tool === 'edit' || (tool === 'write' && list === 'allow'))
      return { kind: tool === 'read' ? 'read' : 'edit' };
    return { kind: 'tool', pattern: /^mcp__(?!.*(__|\*))/.test(tool) ? `${tool}__*` : tool };
  }

  const [, key = '', value] = /^(\w+)\s*:\s*(.+)$/s.exec(scope) ?? [];
  if (value && Object.hasOwn(namedParams, key) && list !== 'allow')
    return { kind: 'tool', pattern: tool, param: { name: namedParams[key] as string, pattern: value } };
  if (tool === 'bash') return { kind: 'command', pattern: scope.replace(/:\*$/, ' *') };
  if (tool === 'web_fetch' && key === 'domain' && value) return { kind: 'site', pattern: value };
  if (['read', 'grep', 'glob'].includes(tool)) return { kind: 'read', pattern: pathPattern(scope, list) };
  if (['edit', 'write'].includes(tool)) return { kind: 'edit', pattern: pathPattern(scope, list) };
  const main = Object.hasOwn(mainParams, tool) && mainParams[tool];
  if (main)
    return { kind: 'tool', pattern: tool, param: { name: main, pattern: scope.replace(/[ :]\*$/, '') } };
  throw new Error(`Troupe can't tell which calls of ${name} this is about.`);
}

/** There one slash starts at the Project, and two at the root. */
function pathPattern(given: string, list: 'deny' | 'ask' | 'allow'): string {
  if (given.startsWith('!')) throw new Error('An exception could lift a rule of another file.');
  const scope = given.replace(/^\/\/\*\*\//, '**/');
  // People do write `/home/me/keys` for the root's, and a rule that restricts may as well hold both ways.
  if (scope.startsWith('/'))
    return scope.startsWith('//') ? scope.slice(1) : list === 'allow' ? `.${scope}` : scope;
  if (list !== 'allow') return scope.replace(/^((?:\*\*\/)?(?!~\/|\.\.?\/)[^/]+\/)\*\*$/, '$1');
  // A pattern with no folder would also hold outside the Project.
  return /^(\*\*\/.*|[^/]+\/?)$/.test(scope) ? `./**/${scope}` : scope;
}

/** Whether a text is the pattern, with any text for each `*`. */
export function fitsWildcards(text: string, pattern: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** What an Input allows its Run. The rules were found sound as it was sent. */
export function rulesOfRights({ allow = [], addDirs }: Rights): Partial<ToolRules> {
  const rules = allow.map((text) => ({ ...readToolRule(text, 'allow'), text, source: '--allow' }));
  return { allow: rules, folders: addDirs };
}

export function joinToolRules(a: ToolRules, b: Partial<ToolRules>): ToolRules {
  const { deny = [], ask = [], allow = [], folders = [], broken = [] } = b;
  return {
    deny: [...a.deny, ...deny],
    ask: [...a.ask, ...ask],
    allow: [...a.allow, ...allow],
    folders: [...a.folders, ...folders],
    broken: [...a.broken, ...broken],
  };
}
