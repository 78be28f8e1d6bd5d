import { z } from 'zod';
import { type HookName, hookNames } from '../../../contract/hooks.ts';
import { limits } from '../../../contract/limits.ts';
import { tail } from '../../../contract/text.ts';
import { explained } from '../../../system/own-fault.ts';
import { type ModuleOptions, ModuleProcess } from './module-process.ts';
import type { ModuleRequest } from './serve.ts';

/** What a module offers, or why it offers nothing. */
export interface ModuleExports {
  hooks: HookName[];
  commands: { name: string; description: string }[];
  error?: string;
}

/** Runs work, and aborts its signal and rejects once it has taken too long. */
export type InTime = (work: (giveUp: AbortSignal) => unknown) => Promise<unknown>;

const aFunction = z.literal('[function]', 'Give a function');
const shape = z.strictObject(
  {
    hooks: z
      .strictObject(Object.fromEntries(hookNames.map((name) => [name, aFunction.optional()])), {
        error: ({ keys }) =>
          `Unknown hook ${JSON.stringify(keys ?? '')}. The hooks are ${hookNames.join(', ')}`,
      })
      .default({}),
    commands: z
      .record(
        z.string().regex(/^\w[\w:.-]*$/),
        z.object({ description: z.string().default(''), run: aFunction }),
        'Give each command a name of one word',
      )
      .default({}),
  },
  'Its default export must be an object with "hooks", "commands" or both, and nothing else',
);

/** An extension module, as its file was when it was loaded. Its process comes and goes. */
export class ExtensionModule {
  offer: Promise<ModuleExports>;
  lastFault: string | undefined;
  output = '';
  #process: ModuleProcess | undefined;
  #isReplaced = false;
  #hasFailed = false;

  constructor(
    /** Gives the file to start. It is asked right before each start. */
    private readonly locate: () => string,
    private readonly setting: ModuleOptions,
    private readonly inTime: InTime,
  ) {
    this.offer = this.#describe();
  }

  call(request: ModuleRequest, owner?: string): Promise<unknown> {
    return this.inTime((giveUp) => {
      const running = this.#process?.takesCalls ? this.#process : this.#start();
      const answer = running.call(request, giveUp, owner);
      if (this.#isReplaced) running.retire();
      return answer;
    }).catch((error) => {
      this.lastFault = explained(error);
      throw error;
    });
  }

  /** Loads it again, if it could not be loaded. Those who ask together share one try. */
  retry(): void {
    if (this.#hasFailed) this.offer = this.#describe();
  }

  /** Calls that are under way still get their answers. */
  unload(): void {
    this.#isReplaced = true;
    this.#process?.retire();
  }

  #start(): ModuleProcess {
    this.#process = new ModuleProcess(this.locate(), this.setting, {
      onFault: (message) => {
        this.lastFault = message;
      },
      onOutput: (text) => {
        this.output = tail(this.output + text, limits.moduleReportLength);
      },
    });
    return this.#process;
  }

  async #describe(): Promise<ModuleExports> {
    this.#hasFailed = false;
    this.lastFault = undefined;
    try {
      const { data, error } = shape.safeParse(await this.call({ describe: true }));
      if (error) throw new Error(z.prettifyError(error).replace('✖ ', ''));
      const commands = Object.entries(data.commands).map(([name, { description }]) => ({
        name,
        description,
      }));
      return { hooks: hookNames.filter((name) => data.hooks[name]), commands };
    } catch (error) {
      this.#hasFailed = true;
      this.#process?.retire();
      return { hooks: [], commands: [], error: explained(error) };
    }
  }
}
