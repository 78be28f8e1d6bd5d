// Models that were trained on `apply_patch` also run it as a command, which it is not.
import { isAbsolute } from 'node:path';
import type { ToolUse } from '../../../contract/entry.ts';
import type { Tool } from '../../tool.ts';
import { applyPatch } from './apply-patch.ts';

const cd = String.raw`(?:cd +(?:'([^'\n]+)'|"([\w ./@+-]+)"|([\w./@+-]+)) *&& *)?`;
const heredoc = String.raw`apply_?patch *<<-? *(['"]?)(\w+)\4 *\r?\n(.*?)\r?\n\5`;

/** The params of a command that mean nothing for a patch. */
const harmless = ['timeoutMs', 'description'];

type Call = Pick<ToolUse, 'name' | 'input' | 'inputError'>;

/** A command that only applies a patch becomes a call of the tool. One that does more is refused, with the way out. */
export function patchOutOfShell(call: Call, tools: readonly Tool[]): Call {
  const { command, workdir, ...rest } = Object(call.input);
  const mayPatch = call.name === 'bash' && tools.includes(applyPatch);
  if (!mayPatch || typeof command !== 'string' || !command.includes('*** Begin Patch')) return call;
  const [whole, single, double, bare, , , patch = ''] =
    new RegExp(`^${cd}${heredoc}$`, 's').exec(command.trim()) ?? [];
  if (whole && Object.keys(rest).every((param) => rest[param] === null || harmless.includes(param))) {
    const folder = below(String(workdir ?? ''), single ?? double ?? bare ?? '');
    const header = /^(\*\*\* *(?:(?:Add|Update|Delete) File|Move to): *)(.*)/gim;
    const input = patch.replace(header, (_, start, path) => start + below(folder, path));
    return { ...call, name: applyPatch.descriptor.name, input: { input } };
  }
  // Only before any other heredoc, whose text may well quote such a command.
  const [start = ''] = command.split(/<<|\*\*\* Begin Patch/, 1);
  if (!/(^|[\n;&|(]) *apply_?patch *\$?['"]?$/.test(start.trimEnd().slice(-100))) return call;
  const inputError =
    'apply_patch is a tool, not a program. Call it with the patch as its input, and run any other command in a call of its own.';
  return { ...call, inputError };
}

function below(folder: string, path: string): string {
  return !folder || isAbsolute(path) || path.startsWith('~/') ? path : `${folder.replace(/\/$/, '')}/${path}`;
}
