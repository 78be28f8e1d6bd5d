// A Jupyter notebook as text: a line that names each cell, then its source and its outputs.
import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { headAndTail, oneLine } from '../../contract/text.ts';
import { type Secret, strike } from '../secrets/strike.ts';

/** The format lets any text be one string, or a list of lines. */
const lines = z.union([z.string(), z.array(z.string()).transform((it) => it.join(''))]);

const output = z.object({
  text: lines.optional(),
  data: z.record(z.string(), z.unknown()).optional(),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  traceback: z.array(z.string()).optional(),
});

const cell = z.object({
  cell_type: z.string().regex(/^\w+$/),
  source: lines,
  outputs: z.array(output).nullish(),
  attachments: z.record(z.string(), z.unknown()).nullish(),
});

const notebook = z.object({ cells: z.array(cell), nbformat_minor: z.number().catch(0) });

export type Notebook = z.infer<typeof notebook>;
type Cell = z.infer<typeof cell>;

export const howToEditCells =
  'Edit a cell\'s source as read shows it. To add a cell, add a line "[new cell: code]" or "[new cell: markdown]" and its source; to delete one, delete its first line and its source.';

const cellHeader = /^\[(?:cell (\d+)|new cell): (\w+)\]$/m;

/** Takes the place of each line of output while cells are edited, so that lines keep the numbers that `read` gave. */
const outputLine = '\0';

export function isNotebookName(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

export function parseNotebook(json: string): Notebook | { problem: string } {
  try {
    const { data, error } = notebook.safeParse(JSON.parse(json.replace(/^\uFEFF/, '')));
    return data ?? { problem: `its ${error.issues[0]?.path.join('.') || 'JSON'} is not as in format 4` };
  } catch (error) {
    // The parser's message quotes the file, and might cut a secret short.
    const [place = ''] = / at position \d+/.exec(messageOf(error)) ?? [];
    return { problem: `it is not valid JSON${place}` };
  }
}

export function notebookOf(name: string, json: string): Notebook | undefined {
  const parsed = isNotebookName(name) ? parseNotebook(json) : undefined;
  return parsed && 'cells' in parsed ? parsed : undefined;
}

export function notebookText(
  { cells }: Notebook,
  secrets: readonly Secret[],
  shown = (outputs: string): string => outputs,
): string {
  return cells
    .map(
      (it, index) => `[cell ${index + 1}: ${it.cell_type}]\n${it.source}\n${shown(outputsOf(it, secrets))}`,
    )
    .join('');
}

function outputsOf({ outputs, attachments }: Cell, secrets: readonly Secret[]): string {
  const all = (outputs ?? []).map(outputText).filter(Boolean).join('\n');
  // Struck first, since a secret that is cut in two is no longer found.
  const text = all && `[output]\n${headAndTail(strike(all, secrets), limits.cellOutputLength)}\n`;
  return Object.keys(attachments ?? {}).reduce(
    (sum, name) => `${sum}[attached: ${oneLine(name, 200)}]\n`,
    text,
  );
}

function outputText({ text, data = {}, ename, evalue, traceback = [] }: z.infer<typeof output>): string {
  const types = Object.keys(data);
  const readable = ['text/plain', 'text/markdown', 'text/latex', 'text/html'].find((it) => it in data);
  const named = types.filter((type) => !readable || type.startsWith('image/'));
  const trace = stripVTControlCharacters(traceback.join('\n'));
  const error = ename && !trace.includes(`${ename}: ${evalue}`) ? `${ename}: ${evalue ?? ''}` : '';
  const parts = [
    text,
    readable && lines.safeParse(data[readable]).data,
    ...named.map((type) => `[${type}, not shown]`),
    trace,
    error,
  ];
  const whole = stripVTControlCharacters(parts.filter(Boolean).join('\n')).trimEnd();
  // A progress bar draws its line again after each CR.
  return whole
    .split(/\r?\n/)
    .map((line) => line.slice(line.lastIndexOf('\r') + 1))
    .join('\n')
    .replace(/;base64,[\w+/=]{100,}/g, ';base64,…');
}

/** The text in which an edit is sought. */
export function editableCells(notebook: Notebook, name: string, secrets: readonly Secret[]): string {
  if (notebook.cells.some(({ source }) => cellHeader.test(source) || source.includes(outputLine)))
    throw new Error(`A line in ${name} looks like the first of a cell. Change it with a script, in bash.`);
  return notebookText(notebook, secrets, (outputs) => outputs.replace(/[^\n]*\n/g, `${outputLine}\n`));
}

/** `json` with the cells that `text` has, once it is edited. All that did not change keeps its bytes. */
export async function withCells(json: string, old: Notebook, text: string): Promise<string> {
  const { parseTree, findNodeAtLocation } = await import('jsonc-parser');
  const tree = parseTree(json.replace(/^\uFEFF/, ' '));
  const list = tree && findNodeAtLocation(tree, ['cells']);
  const nodes = list?.children ?? [];
  if (!list) throw new Error('The notebook has no list of cells.');
  const [, newline = '', indent = ''] = /^\uFEFF?\s*\{(\r?\n)([ \t]*)/.exec(json) ?? [];
  const lineAt = (depth: number): string => newline + indent.repeat(depth);
  const written = (value: unknown, depth: number): string =>
    JSON.stringify(value, null, indent).replaceAll('\n', lineAt(depth));

  const used = new Set<number>();
  const cells = cellsIn(text).map(({ index, type, source }) => {
    const [node, was] = [nodes[index], old.cells[index]];
    const place = node && findNodeAtLocation(node, ['source']);
    const sourceLines = source.split(/(?<=\n)/).filter(Boolean);
    // A number that is used again, as when a model numbers the cell that it adds, leaves in doubt whose outputs are whose.
    if (was && used.has(index)) throw new Error(`There would be two of cell ${index + 1}. ${howToEditCells}`);
    used.add(index);
    if (!node || !place || was?.cell_type !== type) return written(newCell(type, sourceLines, old), 2);
    const [start, end] = [node.offset, node.offset + node.length];
    if (was.source === source) return json.slice(start, end);
    const value = written(place.type === 'string' ? source : sourceLines, 3);
    return json.slice(start, place.offset) + value + json.slice(place.offset + place.length, end);
  });
  const inside = cells.length > 0 ? lineAt(2) + cells.join(`,${lineAt(2)}`) + lineAt(1) : '';
  return `${json.slice(0, list.offset)}[${inside}]${json.slice(list.offset + list.length)}`;
}

/** A new cell's `index` is -1. */
function cellsIn(text: string): { index: number; type: string; source: string }[] {
  const cells: { index: number; type: string; lines: string[] }[] = [];
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const [header, number = 0, type = ''] = cellHeader.exec(line) ?? [];
    const last = cells.at(-1);
    if (header && header === line.trimEnd()) cells.push({ index: Number(number) - 1, type, lines: [] });
    else if (line === outputLine || (!last && !line)) continue;
    else if (last && !/^\[(new )?cell\b.*\]$|\0/.test(line)) last.lines.push(line);
    else
      throw new Error(
        `This would leave text outside any cell, or a cell's first line in another form. ${howToEditCells}`,
      );
  }
  return cells.map(({ lines, ...cell }) => ({ ...cell, source: lines.join('\n') }));
}

function newCell(type: string, source: string[], { nbformat_minor }: Notebook): object {
  if (!['code', 'markdown', 'raw'].includes(type))
    throw new Error(`A cell is code, markdown or raw, not ${type}.`);
  const isCode = type === 'code';
  return {
    cell_type: type,
    ...(isCode && { execution_count: null }),
    ...(nbformat_minor >= 5 && { id: randomUUID().slice(0, 8) }),
    metadata: {},
    ...(isCode && { outputs: [] }),
    source,
  };
}
