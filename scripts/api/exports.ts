// What the compiler knows: each entry's exports, and each method's params and result.
import ts from 'typescript';
import { library } from '../../tsup.config.ts';
import { printedTypes, printingFiles } from './printed.ts';
import { Speller } from './types.ts';

const table = 'src/contract/methods/table.ts';

/** The lines of each entry, by its name in the build, those of the methods, and those of what commands print. */
export function readTypes(): { entries: [string, string[]][]; methods: string[]; printed: string[] } {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  const program = ts.createProgram([...Object.values(library), ...printingFiles], options);
  const checker = program.getTypeChecker();
  const speller = new Speller(program);

  function exportsOf(path: string): ts.Symbol[] {
    const module = checker.getSymbolAtLocation(program.getSourceFile(path) as ts.SourceFile) as ts.Symbol;
    return checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  const targetOf = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const fieldOf = (type: ts.Type, ...path: string[]): ts.Type =>
    path.reduce((outer, key) => checker.getTypeOfSymbol(outer.getProperty(key) as ts.Symbol), type);

  const entries = Object.entries(library).map(([entry, path]) => [entry, exportsOf(path)] as const);
  for (const symbol of entries.flatMap(([, symbols]) => symbols)) {
    const target = targetOf(symbol);
    if (target.flags & ts.SymbolFlags.Type)
      speller.name(checker.getDeclaredTypeOfSymbol(target), symbol.name);
  }

  const methodTable = exportsOf(table).find(({ name }) => name === 'methods') as ts.Symbol;
  const results = new Map<ts.Type, string>();
  const methods = checker
    .getPropertiesOfType(checker.getTypeOfSymbol(methodTable))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((symbol) => {
      const method = checker.getTypeOfSymbol(symbol);
      const result = fieldOf(method, 'result', '_zod', 'output');
      if (!results.has(result)) results.set(result, symbol.name);
      return [
        ...(method.getProperty('internal') ? [`${symbol.name}: on the wire only, with no stub`] : []),
        ...speller.lines(`${symbol.name} kind`, fieldOf(method, 'kind')),
        ...speller.lines(`${symbol.name} params`, fieldOf(method, 'params', '_zod', 'input')),
        ...speller.lines(`${symbol.name} result`, result),
      ];
    });

  const spelledIn = new Map<ts.Symbol, string>();
  function linesOf(symbol: ts.Symbol, entry: string): string[] {
    const { name } = symbol;
    const target = targetOf(symbol);
    if (spelledIn.has(target)) return [`${name}: as in ${spelledIn.get(target)}`];
    spelledIn.set(target, entry);
    if (target === methodTable) return [`value ${name}: see Methods`];
    const { Type, Value } = ts.SymbolFlags;
    return [
      ...(target.flags & Value ? speller.lines(`value ${name}`, checker.getTypeOfSymbol(target)) : []),
      ...(target.flags & Type ? speller.lines(name, checker.getDeclaredTypeOfSymbol(target)) : []),
    ];
  }
  return {
    entries: entries.map(([entry, symbols]) => [entry, symbols.flatMap((symbol) => linesOf(symbol, entry))]),
    methods,
    printed: printedTypes(program).flatMap(([place, type]) =>
      results.has(type) ? `${place}: as ${results.get(type)} result` : speller.lines(place, type),
    ),
  };
}
