import type { Clock, Services } from '../actors/services.ts';
import type { Store } from '../store/store.ts';
import { builtinTools } from '../tools/builtin.ts';
import type { HostEnvironment } from './environment.ts';
import { foreignTools } from './foreign-tool.ts';
import type { InternalOptions } from './options.ts';
import { createProcesses } from './processes.ts';

const realClock: Clock = {
  now: Date.now,
  setTimeout: (callback, delayMs) => setTimeout(callback, delayMs),
  clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout | undefined),
};

export async function createServices(
  store: Store,
  environment: HostEnvironment,
  homeDir: string,
  { clock = realClock, log = { info() {}, error() {} }, tools = [] }: InternalOptions,
): Promise<Services> {
  const custom = await foreignTools(tools, builtinTools, (tool) => async (input, context) => {
    const { sessionId, runId, callId: invocationId, workDir, signal } = context;
    const text = await tool.run(input, { sessionId, runId, invocationId, workDir, signal });
    if (typeof text !== 'string') throw new Error(`The tool ${tool.name} ran, but returned no text.`);
    return { text };
  });
  const processes = createProcesses(store);
  return { store, clock, log, homeDir, processes, tools: [...builtinTools, ...custom], environment };
}
