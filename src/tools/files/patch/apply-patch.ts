import { isUtf8 } from 'node:buffer';
import { lstat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../../contract/errors.ts';
import { defineTool, fileText } from '../../define.ts';
import { mayHoldSecrets } from '../../secrets/secret-files.ts';
import type { Workspace } from '../../tool.ts';
import {
  applyChange,
  type Change,
  type ChangedFile,
  changeIntent,
  type FileBeforeChange,
  hashOf,
  type Paths,
} from '../change.ts';
import { isBinary } from '../not-utf8.ts';
import { isPdf } from '../pdf.ts';
import { edited, staleWarning } from '../replace.ts';
import { targetOf } from '../target.ts';
import { rewritten } from '../write.ts';
import { findHunks } from './hunks.ts';
import { type Operation, parsePatch, sideOf } from './parse.ts';

const input = z.object({
  input: fileText.describe('The whole patch.').superRefine((patch, context) => {
    try {
      parsePatch(patch);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  }),
});

export const applyPatch = defineTool({
  name: 'apply_patch',
  description: `Edit, add, move or delete files, all or none:
*** Begin Patch
*** Update File: src/app.py
*** Move to: src/main.py
@@ def greet():
 unchanged line
-old line
+new line
*** Add File: notes.txt
+every line
*** Delete File: old.txt
*** End Patch
Move to is optional. Give hunks in the file's order, each with 3 unchanged lines around it, and after @@ the line of its class or function if that is needed to find it. No line numbers.`,
  input,
  aliases: { params: { input: ['patch', 'patch_text', 'command'] }, unused: ['explanation'] },
  forHooks: (call) => [{ name: 'apply_patch', input: call }, ...parsePatch(call.input).flatMap(plainCalls)],
  intent: ({ input }, place) => changeIntent(...patching(input, place), place),
  run: ({ input }, context) => applyChange(...patching(input, context), context),
});

/** Each hunk as an `edit`. A file that is added, deleted or moved is both an `edit` and a `write`. */
function plainCalls(operation: Operation): { name: string; input: object }[] {
  const whole = (path: string, content = ''): { name: string; input: object }[] => [
    { name: 'edit', input: { path, oldText: '', newText: content } },
    { name: 'write', input: { path, content } },
  ];
  const { path } = operation;
  if (operation.kind !== 'update') return whole(path, operation.kind === 'add' ? operation.content : '');
  const { hunks, moveTo } = operation;
  const edits = hunks.map((hunk) => ({
    name: 'edit',
    input: {
      path: moveTo ?? path,
      oldText: sideOf(hunk, '-').join('\n'),
      newText: sideOf(hunk, '+').join('\n'),
    },
  }));
  return moveTo ? [...whole(path), ...whole(moveTo), ...edits] : edits;
}

function patching(patch: string, place: Workspace): [Paths, Change] {
  const operations = parsePatch(patch);
  const named = operations.flatMap((it) => ('moveTo' in it && it.moveTo ? [it.path, it.moveTo] : it.path));
  const paths: Paths = [operations[0].path, ...named.slice(1)];
  const change: Change = async (...found) => {
    const files = new Map<FileBeforeChange, ChangedFile>();
    const fileAt = (path: string): ChangedFile => {
      const file = found[paths.indexOf(path)];
      if (!file) throw new Error(`${path} was not opened.`);
      const unchanged = { found: file, content: file.bytes, replaced: '', unread: file.unread };
      files.set(file, files.get(file) ?? unchanged);
      return files.get(file) ?? unchanged;
    };
    const said: string[] = [];
    try {
      for (const operation of operations) said.push(await carryOut(operation, fileAt, place));
    } catch (error) {
      throw new Error(`No file was changed. ${messageOf(error)}`);
    }
    // A file that it adds and then deletes was never there.
    return {
      files: [...files.values()].filter((it) => it.content ?? it.found.bytes),
      summary: said.join('\n'),
    };
  };
  return [paths, change];
}

/** Works on the files as the operations before have left them, in memory, and says what it did. */
async function carryOut(
  operation: Operation,
  fileAt: (path: string) => ChangedFile,
  place: Workspace,
): Promise<string> {
  const file = fileAt(operation.path);
  const { name, stale } = file.found;
  const now = { ...file.found, bytes: file.content, unread: file.unread };
  if (operation.kind === 'add') {
    // To delete a text file and add it again is to rewrite it, with the same care for what it held.
    const old = file.found.bytes;
    const isRewrite = !file.content && old && isUtf8(old) && !isBinary(old) && !isPdf(old, name);
    const { summary, ...next } = await rewritten(isRewrite ? file.found : now, operation.content);
    advance(file, next);
    return summary.replace('; set exact to change that', '');
  }
  if (!file.content) throw await file.found.notFound('Find it with glob.');
  if (operation.kind === 'delete') {
    if (stale) throw new Error(`${name} has changed since you last read it. Read it before you delete it.`);
    await requireNoLink(operation.path, place);
    advance(file, { content: null, replaced: file.content, unread: [] });
    return `Deleted ${name}.`;
  }

  const { hunks, moveTo } = operation;
  const said: string[] = [];
  if (hunks.length > 0) {
    const mayQuoteJson = hunks.every((hunk) => sideOf(hunk, '-').some((line) => line.includes('"')));
    const { summary, ...next } = await edited(now, findHunks(hunks), mayQuoteJson);
    if (!moveTo && next.content.equals(file.content)) throw new Error(`The hunks leave ${name} as it is.`);
    advance(file, next);
    said.push(`Edited ${name}, ${summary}`, ...(stale ? [staleWarning] : []));
  }
  const to = moveTo ? fileAt(moveTo) : file;
  if (to !== file) {
    if (to.content)
      throw new Error(`${to.found.name} exists. To replace it, delete it earlier in the patch.`);
    await requireNoLink(operation.path, place);
    // Its name is what makes a read of it ask, and has its values struck out.
    if (mayHoldSecrets(file.found.target) && !mayHoldSecrets(to.found.target))
      throw new Error(
        `${name} may hold secrets, which the name ${to.found.name} would leave unguarded. Ask the user to move it.`,
      );
    to.movedFrom = file.movedFrom ?? file.found;
    advance(to, { content: file.content, replaced: file.content, unread: file.unread });
    advance(file, { content: null, replaced: null, unread: [] });
    file.movedFrom = undefined;
    said.push(`Moved ${name} to ${to.found.name}.`);
  }
  if (said.length === 0) throw new Error(`${moveTo} is where ${name} is already.`);
  return said.join(' ');
}

function advance(file: ChangedFile, next: Pick<ChangedFile, 'content' | 'replaced' | 'unread'>): void {
  const replaced = `${file.replaced} ${next.replaced === null ? 'none' : hashOf(next.replaced)}`;
  Object.assign(file, next, { replaced });
}

/** Paths are followed to their targets, so deleting a link would delete the file that it leads to. */
async function requireNoLink(path: string, place: Workspace): Promise<void> {
  const own = join(await targetOf(dirname(path), place), basename(path));
  if ((await lstat(own).catch(() => undefined))?.isSymbolicLink())
    throw new Error(`${path} is a symbolic link. Move or delete it with bash.`);
}
