// A result that is too long for the model: it gets both ends, and the path of a file with all of it.
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { counted, head, headAndTail, tail } from '../../contract/text.ts';
import { resultRoom } from '../../tools/define.ts';
import type { ToolResult } from '../../tools/tool.ts';
import type { SessionParts } from '../session-parts.ts';

/** An end stops at a line's edge, unless that would give up more than this. */
const longLine = 2000;

/** `whole` has its secrets struck, since a cut could leave half of one that nothing would then know. */
export async function shorten(
  { root, services }: SessionParts,
  whole: string,
): Promise<Pick<ToolResult, 'text' | 'output'>> {
  if (whole.length <= limits.toolResultLength) return { text: whole };
  const output = withinBytes(whole, limits.toolOutputBytes);
  const where = await services.outputs.keep(root.id, output).then(
    (path) => `Read or grep the rest in ${path}`,
    (error: unknown) => `The rest could not be kept: ${messageOf(error)}`,
  );

  let [start, end] = [head(output, resultRoom / 2), tail(output, resultRoom / 2)];
  const [lastBreak, firstBreak] = [start.lastIndexOf('\n'), end.indexOf('\n')];
  if (start.length - lastBreak <= longLine) start = start.slice(0, lastBreak + 1);
  if (firstBreak < longLine) end = end.slice(firstBreak + 1);
  const [first, last] = [lineAt(output, start.length), lineAt(output, output.length - end.length - 1)];
  const areWhole = start.endsWith('\n') && output[output.length - end.length - 1] === '\n';
  const left = `${areWhole ? '' : 'part of '}${first === last ? `line ${first}` : `lines ${first}-${last}`}`;
  const note = `[Too long to show: ${counted(lineAt(output, output.length - 1), 'line')}, with ${left} left out here. ${where}]`;
  return { text: [note, start.replace(/\n$/, ''), `[… ${left} left out …]`, end].join('\n'), output };
}

/** The number of the line that holds this character, counting from 1. */
function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

function withinBytes(whole: string, max: number): string {
  let kept = whole;
  while (Buffer.byteLength(kept) > max) {
    kept = headAndTail(whole, Math.floor((kept.length * max) / Buffer.byteLength(kept)));
  }
  return kept;
}
