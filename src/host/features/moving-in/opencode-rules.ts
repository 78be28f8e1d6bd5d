// What OpenCode's `permission` and `tools` deny and ask for, as rules in Claude Code's form.
import { isRecord } from '../../../contract/json.ts';
import { prefixOf } from '../mcp/names.ts';

/** The tools whose patterns mean the same here. */
const withPatterns: Record<string, string> = {
  bash: 'Bash',
  read: 'Read',
  edit: 'Edit',
  task: 'Task',
  skill: 'Skill',
};
const wholeOnly: Record<string, string> = {
  '*': '*',
  write: 'Write',
  glob: 'Glob',
  grep: 'Grep',
  webfetch: 'WebFetch',
  websearch: 'WebSearch',
  todowrite: 'TodoWrite',
  question: 'AskUserQuestion',
};

const notHere = 'It does not hold here.';
const insteadOf = 'Set "permissionMode", "execPolicy" or "denyRead" in Troupe\'s config.';

/** Its newer form has them under `mcp.servers`. */
export function openCodeServersIn({ mcp }: Record<string, unknown>): unknown {
  const { servers } = Object(mcp);
  return isRecord(servers) && typeof servers.type !== 'string' ? servers : mcp;
}

/** There the last rule that matches wins. Here none has exceptions, so a deny that has some asks, and such an ask is left out. */
export function openCodeRules(
  { permission = {}, tools }: Record<string, unknown>,
  servers: string[],
): { permissions: { deny: string[]; ask: string[] }; leftOut: [subject: string, why: string][] } {
  const byKey = (given: unknown): [string, unknown][] =>
    Object.entries(isRecord(given) ? given : { '*': given });
  const switches = Object.entries(Object(tools)).map(
    ([tool, isOn]) => [tool, isOn ? 'allow' : 'deny'] as const,
  );
  const all = [...switches, ...byKey(permission)].flatMap(([tool, given]) =>
    byKey(given).map(([pattern, action]) => ({ tool, pattern, action: String(action).toLowerCase() })),
  );
  const permissions = { deny: [] as string[], ask: [] as string[] };
  const leftOut: [string, string][] = [];
  for (const [at, { tool, pattern, action }] of all.entries()) {
    const note = (why: string): void =>
      void leftOut.push([`permission.${tool}${pattern === '*' ? '' : ` "${pattern}"`}`, why]);
    const rule = ruleOf(tool, pattern, servers);
    const later = all
      .slice(at + 1)
      .filter((it) => mayOverlap(it.tool, tool) && mayOverlap(it.pattern, pattern));
    const isLifted = later.some((it) => it.action === 'allow' || (it.action === 'ask' && action === 'deny'));
    if (action === 'allow') note(`${notHere} Only "deny" and "ask" do. ${insteadOf}`);
    else if (action !== 'deny' && action !== 'ask')
      throw new Error(`permission.${tool}: Give "allow", "ask" or "deny"`);
    else if (!rule) note(`${notHere} ${insteadOf}`);
    else if (!isLifted) permissions[action].push(rule);
    else if (action === 'ask') note(`${notHere} Later rules make exceptions to it. ${insteadOf}`);
    else {
      permissions.ask.push(rule);
      note('Later rules make exceptions to it, so here it asks and does not deny.');
    }
  }
  return { permissions, leftOut };
}

function ruleOf(tool: string, pattern: string, servers: string[]): string | undefined {
  const name = Object.hasOwn(withPatterns, tool) ? withPatterns[tool] : undefined;
  if (pattern !== '*') {
    const isPath = tool === 'read' || tool === 'edit';
    return name && `${name}(${isPath ? pathPattern(pattern) : pattern.replaceAll('?', '*')})`;
  }
  if (name || Object.hasOwn(wholeOnly, tool)) return name ?? wholeOnly[tool];
  // A server's tools are named `server_tool`.
  const [server] = servers
    .filter((it) => tool.startsWith(`${it}_`) || tool === `${it}*`)
    .sort((a, b) => b.length - a.length);
  return server && prefixOf(server) + tool.slice(server.length).replace(/^_/, '');
}

/** There `*` also matches a slash. */
function pathPattern(given: string): string {
  return given
    .replace(/^\$HOME/, '~')
    .replace(/^\*\//, '**/')
    .replace(/\/\*$/, '/**')
    .replace(/(?<!\*)\/\*(?!\*)/g, '/**/*');
}

/** By how they start and end, so it errs towards yes. */
function mayOverlap(a: string, b: string): boolean {
  const [first, second] = [a, b].map((it) => it.replace(/ \*$/, '*').split(/[*?]/)) as [string[], string[]];
  if (first.length === 1 && second.length === 1) return a === b;
  const agree = (at: number, test: 'startsWith' | 'endsWith'): boolean => {
    const [x = '', y = ''] = [first.at(at), second.at(at)];
    return x[test](y) || y[test](x);
  };
  return agree(0, 'startsWith') && agree(-1, 'endsWith');
}
