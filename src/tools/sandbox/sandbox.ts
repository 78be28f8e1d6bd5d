import type { Env } from '../../contract/common.ts';
import type { SandboxObservation } from '../../contract/statistics.ts';

/** A command that has a process. */
export interface RunningCommand {
  id: string;
  pid: number;
  /** Stops its timeout's clock, until what it gives is called. */
  pauseTimeout(): () => void;
}

/** A command ready to spawn: in its own process group, in the Project, with no stdin or terminal. */
export interface PreparedCommand {
  /** What runs `argv`. It may set itself up while the command is still held. */
  wrapper?: string[];
  argv: string[];
  env: Env;
  /** The command begins only once this has resolved. */
  attach?(command: RunningCommand): Promise<void>;
  /** Removes what was made for it. Call it only once its whole process group is gone, or never started. */
  dispose(): Promise<void>;
}

export interface ShellCommand {
  shell: string;
  command: string;
  env: Env;
  background: boolean;
  /** Aborts when its call is stopped. */
  signal: AbortSignal;
}

/** The part of a confinement that the mode, the config and the call choose. */
export interface Rights {
  /** Folders as the user wrote them. The Project is writable only if it is among them. */
  writable: string[];
  denyRead: readonly string[];
  /** The secret variables that it gets. */
  variables: readonly string[];
  /** With `proxy` each host is judged, and `open` is this machine's own network. */
  network: 'none' | 'proxy' | 'open';
}

/** What confines one shell command. */
export interface Sandbox {
  observation: SandboxObservation;
  /** Absent where it confines nothing. */
  confinement?: Rights;
  prepare(command: ShellCommand): Promise<PreparedCommand>;
  /** Settles the questions that an ended command left open. One that failed waits for their answers. */
  settle(hasFailed: boolean): Promise<void>;
  /** Given a command's new output, notes for the model on what the sandbox did. */
  explain(output: string, hasFailed: boolean): string[];
}

export const noSandbox: Sandbox = {
  observation: { state: 'not_selected' },
  prepare: async ({ shell, command, env }) => ({
    argv: [shell, '-c', command],
    env,
    dispose: async () => {},
  }),
  settle: async () => {},
  explain: () => [],
};
