import { TroupeError } from '../contract/errors.ts';
import type { Method } from '../contract/methods/declare.ts';
import {
  type MethodName,
  type Methods,
  methods,
  type Params,
  type Result,
} from '../contract/methods/table.ts';
import type { CallMethod } from './connection.ts';

export interface CallOptions {
  /** Ends the wait for the reply. It stops no work. */
  signal?: AbortSignal;
}

type PublicName = {
  [Name in MethodName]: Methods[Name] extends { internal: true } ? never : Name;
}[MethodName];
type NamespaceOf<Name> = Name extends `${infer Namespace}.${string}` ? Namespace : never;

/** The params that are not taken by position. A schema with no fields infers an index signature, which is left out. */
type Rest<Name extends MethodName> = (string extends keyof Params<Name>
  ? unknown
  : Omit<Params<Name>, Methods[Name]['args'][number] | 'binding'>) &
  CallOptions;

type Arguments<Fields, Keys, Last> = Keys extends readonly [infer Key extends keyof Fields, ...infer Others]
  ? undefined extends Fields[Key]
    ? [Fields[Key]?, ...Arguments<Fields, Others, Last>]
    : [Fields[Key], ...Arguments<Fields, Others, Last>]
  : Partial<Last> extends Last
    ? [options?: Last]
    : [options: Last];

type Stub<Name extends MethodName> = (
  ...args: Arguments<Params<Name>, Methods[Name]['args'], Rest<Name>>
) => Promise<Result<Name>>;

/** A function for each public method of the table, by namespace. */
export type Stubs = {
  [Namespace in NamespaceOf<PublicName>]: {
    [Name in PublicName as Name extends `${Namespace}.${infer Short}` ? Short : never]: Stub<Name>;
  };
};

export function createStubs(call: CallMethod): Stubs {
  const stubs: Record<string, Record<string, unknown>> = {};
  for (const [name, { args, internal }] of Object.entries<Method>(methods)) {
    if (internal) continue;
    const [namespace, short] = name.split('.') as [string, string];
    stubs[namespace] ??= {};
    stubs[namespace][short] = async (...values: unknown[]): Promise<unknown> => {
      const last = values[args.length] ?? {};
      if (typeof last !== 'object' || values.slice(args.length + 1).some((it) => it !== undefined)) {
        throw new TroupeError('invalid_params', `Call it as ${name}(${[...args, '{ … }'].join(', ')}).`);
      }
      const { signal, ...params } = last as CallOptions & Record<string, unknown>;
      for (const [index, key] of args.entries()) {
        const value = values[index];
        if (value === undefined) continue;
        if ((params[key] ?? value) !== value)
          throw new TroupeError('invalid_params', `${name} was given "${key}" twice, with different values.`);
        params[key] = value;
      }
      return call(name as MethodName, params as Params<MethodName>, signal);
    };
  }
  return stubs as Stubs;
}
