import type { Env } from '../../contract/common.ts';
import type { SandboxObservation } from '../../contract/statistics.ts';

/** A command ready to spawn: in its own process group, in the Project, with no stdin or terminal. */
export interface PreparedCommand {
  argv: string[];
  env: Env;
  /** Removes what was made for it. Call it only once its whole process group is gone, or never started. */
  dispose(): Promise<void>;
}

/** What confines one shell command. */
export interface Sandbox {
  observation: SandboxObservation;
  prepare(argv: string[], env: Env): Promise<PreparedCommand>;
  /** Given a failed command's output, a note for the model if the sandbox seems to be the cause. */
  explain(output: string): string | undefined;
}

export const noSandbox: Sandbox = {
  observation: { state: 'not_selected' },
  prepare: async (argv, env) => ({ argv, env, dispose: async () => {} }),
  explain: () => undefined,
};
