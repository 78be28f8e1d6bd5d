import type { ClientTasks } from '../../actors/client-tasks.ts';
import type { HostCore } from '../core.ts';
import type { HostOptions } from '../options.ts';
import type { Feature } from './feature.ts';
import { Hooks } from './hooks/hooks.ts';
import { ShellHooks } from './hooks/shell-hooks.ts';
import { Learning } from './learning/learning.ts';
import { Mcp } from './mcp/mcp.ts';
import { Memory } from './memory/memory.ts';
import { MovingIn } from './moving-in/moving-in.ts';
import { NamedAgents } from './named-agents/named-agents.ts';
import { Registrations } from './outside-agents/registrations.ts';
import { Prompts } from './prompts/prompts.ts';

/** A Host's features. They contribute to a request in this order. */
export class Features {
  readonly prompts: Prompts;
  readonly hooks: Hooks;
  readonly shellHooks: ShellHooks;
  readonly mcp: Mcp;
  readonly namedAgents: NamedAgents;
  readonly registrations: Registrations;
  readonly memory: Memory;
  readonly learning: Learning;
  readonly movingIn: MovingIn;
  readonly all: readonly Feature[];

  constructor(host: HostCore, clientTasks: ClientTasks, options: HostOptions) {
    this.hooks = new Hooks(host, clientTasks, options);
    this.mcp = new Mcp(host);
    this.prompts = new Prompts(host, this.hooks, this.mcp);
    this.shellHooks = new ShellHooks(host, (project) => this.prompts.withHooks(project));
    this.namedAgents = new NamedAgents(host, this.prompts);
    this.registrations = new Registrations(host);
    this.memory = new Memory(host);
    this.learning = new Learning(host, this.prompts);
    this.movingIn = new MovingIn(host, () => this.all);
    const trust: Feature = {
      close: async ({ isCrash }) => (isCrash ? host.environment.trust.crash() : undefined),
    };
    this.all = [
      trust,
      this.prompts,
      this.hooks,
      this.shellHooks,
      this.mcp,
      this.namedAgents,
      this.registrations,
      this.memory,
      this.learning,
      this.movingIn,
    ];
  }

  /** Takes every feature through a step, side by side. */
  async each(step: (feature: Feature) => Promise<void> | undefined): Promise<void> {
    await Promise.all(this.all.map(step));
  }
}
