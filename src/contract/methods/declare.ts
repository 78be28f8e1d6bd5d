import { z } from 'zod';
import { binding, type ExecutionKind } from '../authorization.ts';
import { id } from '../common.ts';

/**
 * What the Host holds from before a method's handler begins until it has ended.
 * - `session`: the lock of the Session in `sessionId`, which is loaded. The reply waits until all is stored.
 * - `sessionId`: the same lock, whether or not there is such a Session, and with nothing loaded.
 * - `projects`: the one lock on the list of Projects.
 */
export type Lock = 'session' | 'sessionId' | 'projects';

export interface Method {
  /** A read changes nothing, so a client sends it again after a lost connection. A write is never resent. */
  kind: 'read' | 'write';
  doc: string;
  /** The params that a client's stub takes by position. It takes the others in one last object. */
  args: readonly string[];
  params: z.ZodObject;
  result: z.ZodType;
  lock?: Lock;
  /** What its handler locks by itself and why, where `lock` would be too much or too little. */
  ownLock?: string;
  /** It starts work: the client asks `authorizeExecution` first, and sends the answer as `binding`. */
  executes?: ExecutionKind;
  /** The client's own plumbing, which gets no stub. */
  internal?: true;
}

interface Declaration<Shape, Result, Args, Taken> {
  doc: string;
  lock?: Taken;
  ownLock?: string;
  args?: Args;
  params: Shape;
  result: Result;
}

function declarer<const Kind extends Method['kind']>(kind: Kind) {
  return <
    Shape extends z.ZodRawShape,
    Result extends z.ZodType,
    const Args extends readonly (keyof Shape & string)[] = [],
    const Taken extends ('sessionId' extends keyof Shape ? Lock : 'projects') | undefined = undefined,
  >({
    doc,
    lock,
    ownLock,
    args,
    params,
    result,
  }: Declaration<Shape, Result, Args, Taken>) => ({
    kind,
    doc,
    lock: lock as NoInfer<Taken>,
    ownLock,
    args: (args ?? []) as NoInfer<Args>,
    params: z.object(params),
    result,
  });
}

export const read = declarer('read');
export const write = declarer('write');

export function internal<Declared extends Method>(method: Declared): Declared & { internal: true } {
  return { ...method, internal: true };
}

/** Spread into the params of a method that `executes`. */
export const bound = { binding: binding.optional() };

/** Whether anybody stays with the work, and with that of its agents. */
export const presence = {
  /** With `false` it fails at a usage limit, where it would wait for hours until that resets. */
  waitForReset: z.boolean().optional(),
  /** Nobody will answer, so the model is told so, and is not offered `ask_user`. */
  unattended: z.boolean().optional(),
};
export type Presence = z.infer<z.ZodObject<typeof presence>>;

export const ofRun = { args: ['runId'], params: { runId: id } } as const;

export const nothing = z.object({});
export const accepted = z.object({ accepted: z.boolean() });
