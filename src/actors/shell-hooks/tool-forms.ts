// One of our calls, as the calls that Claude Code would have made for it.
import { resolve } from 'node:path';
import { targetOf } from '../../tools/files/target.ts';
import type { JudgedCall } from '../../tools/policy/verdict.ts';
import { isInside } from '../../tools/real-path.ts';
import type { Intent, Tool, Workspace } from '../../tools/tool.ts';
import type { ShellHook } from './hook.ts';

type Fields = Record<string, unknown>;

export interface Form {
  name: string;
  input: Fields;
  /** It has all of the call, so a hook may rewrite it. */
  isWhole: boolean;
}

/** What a hook is run once for: a call, or one file of it. The hook gets the first form that it matches. */
export interface Piece {
  forms: Form[];
  /** For `if`, which is a rule. */
  call: JudgedCall;
}

/** Where they are not ours in another letter case. The newest is first. */
const toolNames: Record<string, string[]> = {
  agent_spawn: ['Agent', 'Task'],
  job_output: ['TaskOutput', 'BashOutput'],
  job_kill: ['TaskStop', 'KillShell'],
  ask_user: ['AskUserQuestion'],
  ...Object.fromEntries(
    'Read Write Edit Glob Grep Bash WebFetch WebSearch TodoWrite ExitPlanMode Skill'
      .split(' ')
      .map((name) => [name.replace(/(?<=.)(?=[A-Z])/g, '_').toLowerCase(), [name]]),
  ),
};

const ofEdit = { oldText: 'old_string', newText: 'new_string', replaceAll: 'replace_all' };
const paramNames: Record<string, Record<string, string>> = {
  read: { path: 'file_path' },
  write: { path: 'file_path' },
  edit: { path: 'file_path', ...ofEdit },
  bash: { timeoutMs: 'timeout', background: 'run_in_background', unsandboxed: 'dangerouslyDisableSandbox' },
  grep: { ignoreCase: '-i', before: '-B', after: '-A', limit: 'head_limit' },
  agent_spawn: {
    objective: 'prompt',
    taskName: 'description',
    agent: 'subagent_type',
    background: 'run_in_background',
  },
  job_output: { jobId: 'task_id' },
  job_kill: { jobId: 'task_id' },
  skill: { name: 'skill' },
};

export async function piecesOf(
  tool: Tool,
  given: unknown,
  intent: Intent,
  place: Workspace,
): Promise<Piece[]> {
  const { name } = tool.descriptor;
  const call = { name, input: given, intent };
  const input: Fields = Object(given);
  if (intent.kind === 'shell' && intent.typedInto) {
    const form = { name: 'Bash', input: { command: intent.command.replace(/\n$/, '') }, isWhole: false };
    return [{ forms: [form], call: { ...call, name: 'bash' } }];
  }
  if (intent.kind === 'edit' && tool.forHooks) return filePieces(tool, input, intent, place);
  const names = (Object.hasOwn(toolNames, name) && toolNames[name]) || [name];
  const paths = 'path' in intent && typeof input.path === 'string' ? await pathsOf(input.path, place) : [];
  return (paths.length > 0 ? paths.map((path) => ({ ...input, path })) : [input]).map((fields) => ({
    forms: names.map((it) => ({ name: it, input: renamed(fields, namesFor(name)), isWhole: true })),
    call,
  }));
}

/** Our own name for the tool matches too. Today's scripts know no MultiEdit, so only one that names it gets it. */
export function formFor({ matcher }: ShellHook, { forms }: Piece, ownName: string): Form | undefined {
  const known = forms.filter(({ name }) => name !== 'MultiEdit' || matcher?.source.includes(name));
  return (
    known.find(({ name }) => matcher?.test(name) !== false) ?? (matcher?.test(ownName) ? known[0] : undefined)
  );
}

/** The way back, for an input that a hook has rewritten. */
export function inOurNames(toolName: string, input: Fields): Fields {
  const names = Object.entries(namesFor(toolName)).map(([ours, theirs]) => [theirs, ours]);
  return renamed(input, Object.fromEntries(names));
}

async function filePieces(
  tool: Tool,
  input: Fields,
  intent: Extract<Intent, { kind: 'edit' }>,
  place: Workspace,
): Promise<Piece[]> {
  const byPath = new Map<string, { edits: Fields[]; content?: unknown }>();
  for (const plain of tool.forHooks?.(input) ?? []) {
    const { path, content, ...edit } = Object(plain.input);
    if (typeof path !== 'string') continue;
    const file = byPath.get(path) ?? { edits: [] };
    byPath.set(path, file);
    if (plain.name === 'write') file.content = content;
    else if (edit.oldText || edit.newText) file.edits.push(renamed(edit, ofEdit));
  }
  const isEdit = tool.descriptor.name === 'edit';
  const pieces: Piece[] = [];
  for (const [given, { edits, content }] of byPath) {
    const joined = (key: string): string => edits.map((it) => it[key]).join('\n');
    const change = { ...edits[0], old_string: joined('old_string'), new_string: joined('new_string') };
    for (const path of await pathsOf(given, place)) {
      const form = (name: string, fields: Fields, isWhole = false): Form => ({
        name,
        input: { file_path: path, ...fields },
        isWhole,
      });
      const forms = [
        ...(edits.length > 1 ? [form('MultiEdit', { edits }, isEdit)] : []),
        form('Edit', change, isEdit && edits.length === 1),
      ];
      // A file that is added, deleted or moved is also written.
      if (content !== undefined)
        forms.splice(
          change.old_string ? forms.length : 0,
          0,
          form('Write', { content: content || change.new_string }),
        );
      pieces.push({
        forms,
        call: { name: 'edit', input, intent: { ...intent, path, morePaths: undefined } },
      });
    }
  }
  return pieces;
}

/** The real target, and the link in the Project that leads there, since a guard may know either name. */
async function pathsOf(path: string, place: Workspace): Promise<string[]> {
  const [real, written] = [await targetOf(path, place), resolve(place.workDir, path)];
  return real !== written && !path.startsWith('~') && isInside(written, place.workDir)
    ? [real, written]
    : [real];
}

function namesFor(toolName: string): Record<string, string> {
  return (Object.hasOwn(paramNames, toolName) && paramNames[toolName]) || {};
}

function renamed(fields: Fields, names: Record<string, string>): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [Object.hasOwn(names, key) ? names[key] : key, value]),
  );
}
