import { z } from 'zod';
import { defineTool, fileText } from '../define.ts';
import { applyChange, type Change, changeIntent } from './change.ts';
import { filePath } from './target.ts';

export const write = defineTool({
  name: 'write',
  description:
    'Create a file, or replace all of one, with exactly this content. Missing folders are made. Read an existing file first, and prefer edit for changing part of it. A file that has changed since you read it is refused.',
  input: z.object({ path: filePath, content: fileText.describe('The whole file, with nothing left out.') }),
  intent: ({ path, content }, place) => changeIntent(path, replaceWith(content), place),
  run: ({ path, content }, context) => applyChange(path, replaceWith(content), context),
});

function replaceWith(content: string): Change {
  return ({ name, bytes, stale }) => {
    if (stale) {
      throw new Error(
        `${name} has changed since you last read it, so nothing was written. Read it again first.`,
      );
    }
    return {
      content,
      summary: `${bytes ? 'Replaced' : 'Created'} ${name} (${Buffer.byteLength(content)} bytes).`,
    };
  };
}
