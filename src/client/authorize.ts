import { type Binding, binding } from '../contract/authorization.ts';
import type { Method } from '../contract/methods/declare.ts';
import {
  type MethodName,
  type Methods,
  methods,
  type Params,
  type Result,
} from '../contract/methods/table.ts';
import { unlessAborted } from '../contract/waits.ts';
import { requestFrame } from '../transport/frames.ts';
import type { CallMethod } from './connection.ts';
import type { AuthorizationServices } from './leases.ts';

/** An intent that is about to execute. `input` is a copy, so changing it changes nothing. */
export type ExecutionRequest = {
  [Name in MethodName]: Methods[Name] extends { executes: infer Kind }
    ? { kind: Kind; method: Name; input: Omit<Params<Name>, 'binding'> }
    : never;
}[MethodName];

// biome-ignore lint/suspicious/noConfusingVoidType: a callback that only refuses has no return statement
type Verdict = Binding | undefined | void;

/** Throws to refuse, and returns nothing for no binding. */
export type AuthorizeExecution = (
  request: ExecutionRequest,
  services: AuthorizationServices,
) => Verdict | Promise<Verdict>;

/** A caller's binding, whole or field by field, is discarded and not refused, so that an app can pass a payload on. */
function withoutBinding(given: object, declared: object): object {
  const isBinding = (key: string): boolean =>
    key === 'binding' || (Object.hasOwn(binding.shape, key) && !Object.hasOwn(declared, key));
  return Object.fromEntries(Object.entries(given).filter(([key]) => !isBinding(key)));
}

/** The one way by which a caller's intents reach the Host. Only `authorize` can give one a binding. */
export function authorizing(
  send: CallMethod,
  services: AuthorizationServices,
  authorize?: AuthorizeExecution,
): CallMethod {
  // Calls line up behind an intent that awaits its authorization, so that they keep their order.
  let line: Promise<unknown> = Promise.resolve();
  let linedUp = 0;
  let asking = false;

  async function bind(method: MethodName, intent: object, signal?: AbortSignal): Promise<object> {
    signal?.throwIfAborted();
    const { executes: kind }: Method = methods[method];
    const request = { kind, method, input: structuredClone(intent) } as ExecutionRequest;
    asking = true;
    try {
      return {
        ...intent,
        binding: (await unlessAborted(authorize?.(request, services), signal)) ?? undefined,
      };
    } finally {
      asking = false;
    }
  }

  return async <Name extends MethodName>(method: Name, given: Params<Name>, signal?: AbortSignal) => {
    const { executes, params: schema }: Method = methods[method];
    const params = executes ? withoutBinding(given, schema.shape) : given;
    // While `authorize` runs, other calls pass: they may be its own, or a Stop while it waits for a person.
    if (!authorize || (!executes && (linedUp === 0 || asking)))
      return send(method, params as Params<Name>, signal);

    // What is authorized must be what is sent, whatever the caller does to its object meanwhile.
    const intent: object = JSON.parse(requestFrame(0, method, params)).params;
    linedUp++;
    return new Promise<Result<Name>>((resolve, reject) => {
      line = line
        .then(() => (executes ? bind(method, intent, signal) : intent))
        .then((bound) => resolve(send(method, bound as Params<Name>, signal)), reject)
        .then(() => linedUp--);
    });
  };
}
