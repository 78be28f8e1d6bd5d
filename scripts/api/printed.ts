// What the commands print with `--json`: the type of each value that reaches `writeJson`.
import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';

export const printingFiles = readdirSync('src/cli', { recursive: true, encoding: 'utf8' })
  .map((file) => `src/cli/${file}`)
  .filter((path) => path.endsWith('.ts') && readFileSync(path, 'utf8').includes('writeJson'))
  .sort();

export function printedTypes(program: ts.Program): [place: string, type: ts.Type][] {
  const checker = program.getTypeChecker();
  const found: [string, ts.Type][] = [];
  for (const path of printingFiles) {
    const note = (name: string, node: ts.Node) =>
      found.push([
        `${path.slice('src/cli/'.length, -'.ts'.length)} ${name}`,
        checker.getTypeAtLocation(node),
      ]);
    const visit = (node: ts.Node): void => {
      if (ts.isCallExpression(node) && node.expression.getText() === 'writeJson')
        note(ts.findAncestor(node, ts.isFunctionDeclaration).name.text, node.arguments[0]);
      // `-p` hands `writeJson` on as its printer, and this is the type of its lines.
      if (ts.isTypeAliasDeclaration(node) && node.name.text === 'Report') note('-p', node.name);
      ts.forEachChild(node, visit);
    };
    visit(program.getSourceFile(path));
  }
  return found;
}
