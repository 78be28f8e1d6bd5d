import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import type { AgentDefinition } from '../contract/agent.ts';
import type { Env } from '../contract/common.ts';
import type { Config, ExecRules } from '../contract/config.ts';
import type { Expansion } from '../contract/entry.ts';
import type { HookName } from '../contract/hooks.ts';
import type { McpOffer } from '../contract/methods/mcp.ts';
import type { Project } from '../contract/session.ts';
import type { Settings, SettingsOverrides } from '../contract/settings.ts';
import type { SessionProject } from '../contract/worktree.ts';
import type { Provider } from '../providers/catalog.ts';
import type { ModelInFile } from '../providers/model-in-file.ts';
import type { Store } from '../store/store.ts';
import type { Contributor } from '../tools/contribution.ts';
import type { KeptOutputs } from '../tools/kept-outputs.ts';
import type { ToolRules } from '../tools/policy/tool-rules.ts';
import type { Processes } from '../tools/processes/processes.ts';
import type { Allowance, Tool } from '../tools/tool.ts';
import type { Clock } from './clock.ts';
import type { ContextBudget } from './context-budget.ts';
import type { Sandboxes } from './sandbox/sandboxes.ts';
import type { ShellHook } from './shell-hooks/hook.ts';

export interface Log {
  info(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** What no shell may be given, and no tool's result may hold. */
export interface Secrets {
  names: ReadonlySet<string>;
  values: readonly string[];
}

/** What a Project's own files say that the person has yet to answer. */
export interface TrustQuestion {
  /** The same for the same content. */
  id: string;
  /** In the Project. */
  paths: string[];
  /** The folder itself is not trusted yet. */
  isFirst: boolean;
  /** Not where an embedder's roots are final. */
  canBeAsked: boolean;
  /** Gives it without its secrets, and keeps it for the answer. */
  show(): { input: Record<string, unknown>; diff?: string };
}

/** All that the Host is told from outside: the config, the providers and their keys. */
export interface Environment {
  hostEnv: Env;
  adminRules: ExecRules;
  /** Throws while the file is broken, so that nothing runs under rules that nobody meant. */
  config(): Config;
  /** These two never throw: while the file is broken, the last good config stands in. */
  lastGoodConfig(): Config;
  /** What the user's settings for Claude Code deny, ask for and allow, and the variables that they give commands. */
  toolRules(): ToolRules;
  variables(): Env;
  settingsOf(overrides: SettingsOverrides): Settings;
  provider(name: string): Provider;
  /** What a file's `model` means in a Session with those settings. Unless `isTrusted`, the provider stays. It never throws. */
  modelInFile(name: string, settings: Settings, from: { isTrusted: boolean; env?: Env }): ModelInFile;
  fallbacks(): { provider: string; model?: string }[];
  findKey(provider: Provider, env: Env | undefined): Promise<{ key?: string; source: string }>;
  secrets(env: Env | undefined): Secrets;
  /** The same, with the Project's own config over the user's, as it was agreed to. */
  of(project: Project): Environment;
  trustQuestion(project: Project): TrustQuestion | undefined;
  /** Of the folder, whatever has changed in it. */
  isTrusted(project: Project): boolean;
  /** Call it before a sandboxed command begins, and what it gives once that command is gone. */
  watchCommand(project: SessionProject): Promise<() => Promise<void>>;
  /** It holds at once, for what that question showed. Gives whether it is about the folder too. */
  answerTrust(project: Project, questionId: string | undefined, isYes: boolean): boolean;
}

/** One hook, of the embedder or of an extension module. */
export interface Hook {
  source: string;
  /** Rejects if it throws, dies or takes too long. The Exit of its `owner` cuts it off. */
  call(event: object, owner?: string): Promise<unknown>;
}

/** What the actors need of their Host. */
export interface Services {
  store: Store;
  clock: Clock;
  log: Log;
  environment: Environment;
  processes: Processes;
  sandboxes: Sandboxes;
  outputs: KeptOutputs;
  contexts: ContextBudget;
  checkpoints: Checkpoints;
  tools: readonly Tool[];
  contributors(): Contributor[];
  /** The MCP servers in other agents' files that nobody has judged, and where the answer goes. */
  offeredServers: {
    waiting(project: Project): Promise<McpOffer[]>;
    answer(ids: string[], isYes: boolean): void;
  };
  /** What `/name args` stands for now, if a skill's or command's file gives it. It never throws. */
  expand(
    project: Project,
    line: string,
    env: Env | undefined,
    sessionId: string,
  ): (Expansion & { grants: Allowance[] }) | undefined;
  /** The hooks of that name in the order of their turns, and a sentence for each module that is broken. */
  hooks(project: Project, name: HookName): Promise<{ hooks: Hook[]; broken: string[] }>;
  /** The shell hooks in force. A skill's count only in a Session that has used it. */
  shellHooks(project: Project, from: 'settings' | 'skills'): ShellHook[];
  /** By `incarnation`, for each Session whose `SessionStart` hooks have run in this Host, the variables that they gave its commands. */
  hookVariables: Map<string, Env>;
  /** `undefined` for a name that means a plain agent. Throws for one that is unknown, or whose file is broken. */
  namedAgent(project: Project, name: string, env: Env | undefined): Promise<AgentDefinition | undefined>;
  /** The outside agent of that registration. Throws unless it is there, and enabled. */
  outsideAgent(registrationId: string): Provider;
  /** Makes a worktree whole where it is not, and says what that took. */
  mendWorktree(place: NonNullable<SessionProject['worktree']>): Promise<string | undefined>;
  /** A few lines for the model on a Project as it is now. `env` is that of its commands. It never throws. */
  describeProject(workDir: string, env: Env, denyRead: readonly string[]): Promise<string>;
  /** The real path of Troupe's home. */
  homeDir: string;
}
