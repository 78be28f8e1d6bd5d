import type { Clock } from '../actors/clock.ts';
import type { Log } from '../actors/services.ts';
import type { HostToolInvocation } from '../contract/authorization.ts';
import type { Env } from '../contract/common.ts';
import type { ConfigInput, ExecRules } from '../contract/config.ts';
import type { Hooks } from '../contract/hooks.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import type { CustomProvider } from '../providers/catalog.ts';
import type { CommitHook } from '../store/store.ts';
import type { Tool } from '../tools/tool.ts';

/** A tool of the embedder's own. It is offered in every Run, and never asked about. */
export interface CustomTool extends ToolDescriptor {
  /** The model reads what it returns. A throw is an error result. */
  run(
    input: unknown,
    context: HostToolInvocation & { workDir: string; signal: AbortSignal },
  ): string | Promise<string>;
}

/** The trusted seam. What is given here outranks `config.json`, and no client can loosen it. */
export interface HostOptions {
  homeDir?: string;
  profile?: string;
  /** Listen where the config says, and write `host.json`. Otherwise only `createEmbeddedTransport` reaches it. */
  listen?: boolean;
  /** The Host's own environment. By default, this process's. */
  env?: Env;
  /** Keep saved keys and MCP logins in the OS keychain, as the `troupe` command's Host does. By default it is never touched. */
  keychain?: boolean;
  config?: ConfigInput;
  providers?: Record<string, CustomProvider>;
  tools?: CustomTool[];
  hooks?: Hooks;
  execPolicy?: { adminRules: Partial<ExecRules> };
  trustedProjectRoots?: string[];
  shell?: string;
  log?: Log;
}

/** For the libraries, the testing kit, and tests that inject faults. */
export interface InternalOptions extends HostOptions {
  /** The process is nothing but this Host, so `daemon stop --force` may end it. */
  isDaemon?: boolean;
  clock?: Clock;
  commitHook?: CommitHook;
  /** In place of the built-in tools and of all that features add to a Run. `/name` is then plain text. */
  only?: { tools: readonly Tool[]; instructions?: string };
}
