// Spells types out by their structure, so that neither a move nor a private rename shows as a change.
import ts from 'typescript';

const { TypeFlags, SymbolFlags, SignatureKind, ModifierFlags } = ts;

export class Speller {
  readonly #program: ts.Program;
  readonly #checker: ts.TypeChecker;
  readonly #names = new Map<ts.Type, string>();
  /** The types being spelled, since one may hold itself. */
  readonly #open = new Set<ts.Type>();

  constructor(program: ts.Program) {
    this.#program = program;
    this.#checker = program.getTypeChecker();
  }

  /** From now on other types refer to it by this name. */
  name(type: ts.Type, name: string): void {
    const isCompound = type.flags & (TypeFlags.Object | TypeFlags.UnionOrIntersection);
    if (isCompound && !(type.flags & TypeFlags.Boolean) && !this.#names.has(type))
      this.#names.set(type, name);
  }

  /** A line for each member or variant, so that an addition leaves the other lines as they were. */
  lines(path: string, type: ts.Type): string[] {
    const name = this.#names.get(type);
    if (name && name !== path) return [`${path}: ${name}`];
    if (type.isUnion() && !(type.flags & TypeFlags.Boolean)) {
      return this.#variants(type).map((variant) => `${path} | ${variant}`);
    }
    if (!this.#isPlainObject(type)) return this.#nested(path, type) ?? [`${path}: ${this.#structure(type)}`];
    this.#open.add(type);
    const members = this.#members(type).flatMap(([key, member]) => {
      const present = key.endsWith('?') ? this.#checker.getNonNullableType(member) : member;
      const isNullable = member.isUnion() && member.types.some((it) => it.flags & TypeFlags.Null);
      const nested = isNullable ? undefined : this.#nested(`${path}.${key}`, present);
      return nested ?? `${path}.${key}: ${this.#spell(member, key)}`;
    });
    this.#open.delete(type);
    const calls = this.#calls(type).map((call) => `${path}: ${call}`);
    return members.length + calls.length > 0 ? [...calls, ...members] : [`${path}: {}`];
  }

  /** The lines of an object that has no name, or of a list of such. */
  #nested(path: string, type: ts.Type): string[] | undefined {
    if (this.#names.has(type) || this.#open.has(type)) return undefined;
    if (this.#checker.isArrayType(type))
      return this.#nested(`${path}[]`, type.getNumberIndexType() as ts.Type);
    return this.#isPlainObject(type) ? this.lines(path, type) : undefined;
  }

  #spell(type: ts.Type, key = ''): string {
    const name = this.#names.get(type);
    if (name) return name;
    if (this.#open.has(type)) return 'itself';
    this.#open.add(type);
    const isOptional = key.endsWith('?') && type.isUnion();
    const spelled = isOptional
      ? this.#variants(type)
          .filter((variant) => variant !== 'undefined')
          .join(' | ')
      : this.#structure(type);
    this.#open.delete(type);
    return spelled;
  }

  #structure(type: ts.Type): string {
    const checker = this.#checker;
    const inner = (): string[] =>
      checker.getTypeArguments(type as ts.TypeReference).map((it) => this.#spell(it));
    if (checker.isArrayType(type)) return `Array<${inner()}>`;
    if (checker.isTupleType(type)) return `[${inner().join(', ')}]`;
    const library = this.#libraryName(type);
    if (library) return library;
    if (type.isUnion()) return this.#variants(type).join(' | ');
    if (type.isIntersection() && !this.#isObject(type))
      return type.types.map((it) => this.#spell(it)).join(' & ');
    if (type.flags & TypeFlags.Conditional && type.aliasSymbol) {
      return `${type.aliasSymbol.name}<${type.aliasTypeArguments?.map((it) => this.#spell(it)).join(', ')}>`;
    }
    if (!this.#isObject(type)) return checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
    const calls = this.#calls(type);
    const members = this.#members(type).map(([key, member]) => `${key}: ${this.#spell(member, key)}`);
    return members.length === 0 && calls.length === 1
      ? `(${calls})`
      : `{${[...calls, ...members].join(', ')}}`;
  }

  /** TypeScript flattens unions, so a named one is found again by its parts. */
  #variants(union: ts.UnionType): string[] {
    const left = new Set(union.types);
    const named = [...this.#names].flatMap(([type, name]) =>
      type !== union && type.isUnion() && type.types.every((part) => left.has(part)) ? { type, name } : [],
    );
    // Only beside `null` or `undefined`: among other variants, a match may be by chance.
    const present = union.types.filter((part) => !(part.flags & (TypeFlags.Null | TypeFlags.Undefined)));
    const whole = named.find(({ type }) => type.types.length === present.length);
    for (const part of whole?.type.types ?? []) left.delete(part);
    const spelled = [...left].map((part) => this.#spell(part)).concat(whole?.name ?? []);
    const isBoolean = spelled.includes('true') && spelled.includes('false');
    return [
      ...new Set(spelled.map((it) => (isBoolean && /^(true|false)$/.test(it) ? 'boolean' : it))),
    ].sort();
  }

  #members(type: ts.Type): [key: string, type: ts.Type][] {
    const checker = this.#checker;
    const isPublic = ({ name, declarations = [] }: ts.Symbol): boolean =>
      !name.startsWith('#') &&
      name !== 'prototype' &&
      !declarations.some(
        (it) => ts.getCombinedModifierFlags(it) & ModifierFlags.NonPublicAccessibilityModifier,
      ) &&
      // What a class inherits from the language, as from `Error`.
      !declarations.some((it) => ts.isInterfaceDeclaration(it.parent) && this.#isForeign(it));
    const properties = checker.getPropertiesOfType(type).filter(isPublic);
    return [
      ...properties.map((it): [string, ts.Type] => [
        `${it.name}${it.flags & SymbolFlags.Optional ? '?' : ''}`,
        checker.getTypeOfSymbol(it),
      ]),
      ...checker
        .getIndexInfosOfType(type)
        .map((it): [string, ts.Type] => [`[${this.#spell(it.keyType)}]`, it.type]),
    ].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  #calls(type: ts.Type): string[] {
    const of = (kind: ts.SignatureKind): string[] =>
      this.#checker.getSignaturesOfType(type, kind).map((signature) => {
        const params = signature.parameters.flatMap((param) => this.#params(param));
        return `(${params.join(', ')}) => ${this.#spell(signature.getReturnType())}`;
      });
    return [...of(SignatureKind.Call), ...of(SignatureKind.Construct).map((call) => `new ${call}`)];
  }

  /** A caller never writes a parameter's name, so it is no part of the promise. */
  #params(param: ts.Symbol): string[] {
    const type = this.#checker.getTypeOfSymbol(param);
    const node = param.valueDeclaration as ts.ParameterDeclaration | undefined;
    const spell = (it: ts.Type, isOptional: unknown): string =>
      isOptional ? `${this.#spell(it, '?')} =` : this.#spell(it);
    if (!node?.dotDotDotToken) return [spell(type, node?.questionToken ?? node?.initializer)];
    if (!this.#checker.isTupleType(type)) return [`...${this.#spell(type)}`];
    const tuple = type as ts.TupleTypeReference;
    return this.#checker
      .getTypeArguments(tuple)
      .map((it, index) => spell(it, index >= tuple.target.minLength));
  }

  /** A class or interface of the language or of a library. Only the language's have arguments worth the room. */
  #libraryName(type: ts.Type): string | undefined {
    const symbol = [type.aliasSymbol, type.symbol].find((it) => {
      const [node] = it?.declarations ?? [];
      if (!it || !node || !this.#isForeign(node)) return false;
      return (
        it.flags & (SymbolFlags.Class | SymbolFlags.Interface) ||
        /\/xstate\//.test(node.getSourceFile().fileName)
      );
    });
    const file = symbol?.declarations?.[0]?.getSourceFile();
    if (!symbol || !file || symbol.name === '__type') return undefined;
    const context = symbol.name.endsWith('MachineSnapshot') && type.getProperty('context');
    if (context) return `MachineSnapshot<${this.#spell(this.#checker.getTypeOfSymbol(context))}>`;
    if (!this.#program.isSourceFileDefaultLibrary(file)) return symbol.name;
    const args = this.#checker.getTypeArguments(type as ts.TypeReference).map((it) => this.#spell(it));
    return args.length > 0 ? `${symbol.name}<${args.join(', ')}>` : symbol.name;
  }

  #isForeign(node: ts.Node): boolean {
    return node.getSourceFile().fileName.includes('/node_modules/');
  }

  #isObject(type: ts.Type): boolean {
    return type.isIntersection()
      ? type.types.every((it) => this.#isObject(it))
      : !!(type.flags & TypeFlags.Object);
  }

  #isPlainObject(type: ts.Type): boolean {
    return this.#isObject(type) && !this.#checker.isArrayLikeType(type) && !this.#libraryName(type);
  }
}
