import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { fileNames } from '../aliases.ts';
import { defineTool, fileText } from '../define.ts';
import { type Destination, requireNoPlaceholder, withValues } from '../secrets/placeholders.ts';
import { strike } from '../secrets/strike.ts';
import {
  applyChange,
  type Change,
  changeIntent,
  type FileBeforeChange,
  hashOf,
  requireEditableSize,
} from './change.ts';
import { findMatches, type Replacement, replacementsOf, withLf } from './matches.ts';
import { whyNoMatch } from './mismatch.ts';
import { isNotebookName } from './notebook.ts';
import { type Edited, edited, linesOf, staleWarning } from './replace.ts';
import { filePath } from './target.ts';

const oneEdit = z.object({
  oldText: fileText.min(1, 'It cannot be empty; use write to create a file'),
  newText: fileText,
  replaceAll: z.boolean().optional(),
});
type OneEdit = z.infer<typeof oneEdit>;

const input = z
  .object({
    path: filePath,
    oldText: oneEdit.shape.oldText.optional().describe('The text to replace.'),
    newText: fileText.optional().describe('What takes its place, literally. Empty to delete.'),
    replaceAll: z.boolean().optional().describe('Replace every occurrence.'),
    edits: z.array(oneEdit).optional().describe('For several changes: made in order, all or none.'),
  })
  .superRefine(({ oldText, newText, edits = [] }, context) => {
    const refuse = (name: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [name], message });
    if (edits.length > limits.changesPerCall) refuse('edits', `It may have ${limits.changesPerCall} changes`);
    // A model that fills in every param sends an empty newText beside its edits.
    if (edits.length > 0 && (oldText !== undefined || newText))
      refuse('edits', 'Give either edits, or oldText and newText');
    if (edits.length === 0 && oldText === undefined) refuse('oldText', 'Give oldText and newText, or edits');
    else if (edits.length === 0 && newText === undefined) refuse('newText', 'It is required with oldText');
  });
type Input = z.infer<typeof input>;

export const edit = defineTool({
  name: 'edit',
  description: `Replace text in a file, leaving the rest as it is.
Copy oldText exactly from the file, indentation included, without the line numbers that read adds. It must occur once, unless replaceAll is set: take just enough of the lines around it to make it unique. Line endings are matched and kept for you.`,
  input,
  aliases: {
    names: ['multi_edit', 'edit_file', 'replace', 'str_replace'],
    params: {
      path: fileNames,
      oldText: ['old_string', 'old_str'],
      newText: ['new_string', 'new_str'],
      replaceAll: ['allow_multiple'],
    },
    unused: ['instruction', 'description'],
  },
  forHooks: (edit) => editsOf(edit).map((it) => ({ name: 'edit', input: { path: edit.path, ...it } })),
  intent: (edit, place) => changeIntent([edit.path], replacing(editsOf(edit)), place),
  run: (edit, context) => applyChange([edit.path], replacing(editsOf(edit)), context),
});

function editsOf({ oldText = '', newText = '', replaceAll, edits = [] }: Input): OneEdit[] {
  const all = edits.length > 0 ? edits : [{ oldText, newText }];
  return replaceAll === undefined ? all : all.map((it) => ({ replaceAll, ...it }));
}

function replacing(edits: OneEdit[]): Change {
  return async (found) => {
    const { summary, ...result } = await inOrder(found, edits).catch(async (error) => {
      // Some models match every change against the file as it was. Where both ways work, they agree.
      if (edits.length === 1 || edits.some(({ replaceAll }) => replaceAll)) throw error;
      return atOnce(found, edits).catch(() => Promise.reject(error));
    });
    return { files: [{ found, ...result }], summary: found.stale ? `${summary} ${staleWarning}` : summary };
  };
}

async function inOrder(found: FileBeforeChange, edits: OneEdit[]): Promise<Edited> {
  let [file, shown] = [found, ''];
  const said: string[] = [];
  let content: Buffer = Buffer.alloc(0);
  for (const [index, edit] of edits.entries()) {
    let count = 0;
    const find = (text: Destination): { replacements: Replacement[] } => {
      const replacements = replacementsFor(edit, text, file.bytes);
      count = replacements.length;
      return { replacements };
    };
    const step = await edited(file, find, edit.oldText.includes('"')).catch((error) => {
      if (edits.length === 1 || !found.bytes) throw error;
      const state = index > 0 ? ', in the text as the changes before it left it' : '';
      throw new Error(
        `Change ${index + 1} of ${edits.length} failed${state}, so none was made. ${messageOf(error)}`,
      );
    });
    content = step.content;
    file = { ...file, bytes: content, unread: step.unread };
    shown += hashOf(step.replaced ?? '');
    const places = count > 1 ? `${count} places in ` : '';
    said.push(
      edits.length > 1
        ? `${index + 1}: ${count > 1 ? `${count} places, ` : ''}${step.summary}`
        : `Edited ${places}${found.name}, ${step.summary}`,
    );
    // Each change goes through the whole file, and the Host has other work.
    if (index + 1 < edits.length) await setImmediate();
  }
  if (edits.length > 1) said.unshift(`Made ${edits.length} changes in ${found.name}.`);
  return { content, replaced: shown, unread: file.unread, summary: said.join('\n') };
}

async function atOnce(found: FileBeforeChange, edits: OneEdit[]): Promise<Edited> {
  const find = (text: Destination): { replacements: Replacement[] } => {
    const replacements = edits.flatMap((it) => replacementsFor(it, text, found.bytes));
    replacements.sort((a, b) => a.start - b.start);
    if (replacements.some(({ start }, at) => start < (replacements[at - 1]?.end ?? 0)))
      throw new Error('The changes overlap.');
    return { replacements };
  };
  const result = await edited(found, find, false);
  return { ...result, summary: `Made ${edits.length} changes in ${found.name}, ${result.summary}` };
}

function replacementsFor(given: OneEdit, file: Destination, bytes: Buffer | null): Replacement[] {
  const { name, text, secrets } = file;
  if (given.oldText === given.newText)
    throw new Error('oldText and newText are the same, so nothing would change.');
  const [oldText, newText] = [withValues(given.oldText, file), withValues(given.newText, file)];
  requireNoPlaceholder(newText, file, false);
  const matches = findMatches(text, oldText, !given.replaceAll);
  if (matches.length === 0) {
    const what = isNotebookName(name) ? ', whose outputs are not searched' : '';
    const where = bytes && isUtf8(bytes) ? name + what : `${name}, which is not UTF-8`;
    // It quotes the file, and might cut a secret short.
    const shown = strike(text, secrets);
    const why = withLf(shown).includes(withLf(given.oldText))
      ? 'It has a placeholder for a secret that you were not shown. Use text before or after that.'
      : whyNoMatch(shown, given.oldText, given.newText);
    throw new Error(`oldText is not in ${where}. ${why}`);
  }
  if (matches.length > 1 && !given.replaceAll) {
    throw new Error(
      `oldText occurs more than once in ${name}, at ${linesOf(text, matches)}. Add lines around it to pick one, or set replaceAll.`,
    );
  }
  if (matches.length > limits.editMatches) {
    throw new Error(`oldText occurs over ${limits.editMatches} times, more than edit handles. Use bash.`);
  }
  const removed = matches.reduce((sum, { start, end }) => sum + end - start, 0);
  requireEditableSize(`The new ${name}`, text.length - removed + matches.length * newText.length);
  return replacementsOf(matches, newText);
}
