import { resolve } from 'node:path';
import { toolNamed } from '../../../tools/policy/tool-rules.ts';
import type { Allowance } from '../../../tools/tool.ts';

/** The entries of an `allowed-tools` field, whether spaces, commas or a YAML list part them. */
export function entriesOf(field: string): string[] {
  // An entry keeps a scope that was never closed, so that it is not taken for the whole tool.
  const found = field.match(/#.*|\w[\w.*-]*(?:\s*\((?:[^()]|\([^()]*\))*\)?)?/g) ?? [];
  return found.filter((entry) => !entry.startsWith('#'));
}

/** What an entry such as `read` or `Bash(git status:*)` allows. One that no grant can express allows nothing. */
export function allowanceOf(entry: string, workDir: string): Allowance[] {
  const [, name, given] = /^([\w-]+)\s*(?:\((.*)\))?$/s.exec(entry) ?? [];
  if (!name) return [];
  const tool = toolNamed(name);
  const scope = given?.trim() ?? '*';
  if (scope === '*') return [{ kind: 'tool', value: tool }];
  if (tool === 'bash') return [{ kind: 'command', value: scope.replace(/[ :]?\*$/, '') }];
  if (tool === 'web_fetch' && scope.startsWith('domain:')) {
    return [{ kind: 'site', value: `https://${scope.slice('domain:'.length).trim().toLowerCase()}` }];
  }
  const path = scope.replace(/(^|\/)\*\*$/, '$1.');
  if (!['read', 'edit', 'write'].includes(tool) || /^~|^$|[*?[{]/.test(path)) return [];
  // As Claude Code has it, one slash starts at the Project and two at the root.
  return [{ kind: tool === 'read' ? 'read' : 'edit', value: resolve(workDir, path.replace(/^\//, '')) }];
}
