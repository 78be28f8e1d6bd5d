import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { Node, Parser } from 'web-tree-sitter';
import { limits } from '../../contract/limits.ts';

export interface BashParser {
  /** Hands `read` the root of the script's tree, which lives only that long. `undefined` past a limit. */
  parse<Result>(script: string, read: (root: Node) => Result): Result | undefined;
  isLate(): boolean;
}

let loading: Promise<Parser> | undefined;

/** Everything parsed with one of these shares one time limit. */
export async function bashParser(): Promise<BashParser> {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw error;
  });
  const parser = await loading;
  const deadline = performance.now() + limits.commandParseMs;
  const isLate = (): boolean => performance.now() > deadline;
  const parse: BashParser['parse'] = (script, read) => {
    if (script.length > limits.commandParseLength || isLate()) return undefined;
    // A parse that was cut short would otherwise be taken up again.
    parser.reset();
    const tree = parser.parse(script, null, { progressCallback: isLate });
    if (!tree) return undefined;
    try {
      return read(tree.rootNode);
    } finally {
      tree.delete();
    }
  };
  return { parse, isLate };
}

async function load(): Promise<Parser> {
  const { Language, Parser } = await import('web-tree-sitter');
  await Parser.init();
  return new Parser().setLanguage(await Language.load(grammarPath()));
}

/** The build copies the grammar beside the bundle, because its package holds a native addon too. */
function grammarPath(): string {
  const bundled = fileURLToPath(new URL('tree-sitter-bash.wasm', import.meta.url));
  if (existsSync(bundled)) return bundled;
  return createRequire(import.meta.url).resolve('tree-sitter-bash/tree-sitter-bash.wasm');
}
