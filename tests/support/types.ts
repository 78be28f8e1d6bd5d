import { dirname, resolve } from 'node:path';
import ts from 'typescript';

/** A tsconfig.json, with what it extends. */
export function readProject(path: string) {
  const { config } = ts.readConfigFile(path, ts.sys.readFile);
  return ts.parseJsonConfigFileContent(config, ts.sys, resolve(dirname(path)));
}

/**
 * The compiler's report on these files alone, and so on only as much of the source as they use: the rest is for
 * `npm run typecheck`. `unsaved` has the text of those that are not on the disk.
 */
export function typeErrorsIn(
  files: string[],
  options: ts.CompilerOptions,
  unsaved = new Map<string, string>(),
) {
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => unsaved.get(path) ?? ts.sys.readFile(path);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  const program = ts.createProgram(files, options, host);
  const errors = files
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  return ts.formatDiagnostics([...program.getOptionsDiagnostics(), ...errors], host);
}
