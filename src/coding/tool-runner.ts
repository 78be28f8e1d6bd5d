import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../client/index.ts';
import type { Image } from '../contract/common.ts';
import { hasCode, messageOf } from '../contract/errors.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import { checkOptions } from '../contract/options.ts';
import type { Run } from '../contract/run.ts';
import { unquoted } from '../tools/params/slips.ts';
import { type WorkspaceOptions, workspaceOptions } from './options.ts';
import { PrivateSession } from './private-session.ts';
import { codingTools } from './tools.ts';

/** What a model should be told of a call. */
export interface ToolOutcome {
  text: string;
  /** Also set where the call was refused, stopped or malformed. */
  isError: boolean;
  images?: Image[];
}

export interface ToolRunner {
  /** What to offer a model. */
  readonly tools: readonly ToolDescriptor[];
  /** Takes one call through the permission gate and the sandbox. Calls take turns, and `signal` stops this one. */
  run(call: { name: string; input: unknown }, options?: { signal?: AbortSignal }): Promise<ToolOutcome>;
  /** Ends its commands, and deletes what it stored. */
  close(): Promise<void>;
}

/** Runs tools for a program that has a loop of its own, or no model at all. By default it has all the coding tools. */
export async function createToolRunner(options: WorkspaceOptions): Promise<ToolRunner> {
  checkOptions('createToolRunner', workspaceOptions, options);
  const { tools = codingTools() } = options;
  const workspace = await PrivateSession.open({ ...options, tools });
  const { client, sessionId } = workspace;
  return {
    tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    async run({ name, input }, { signal } = {}) {
      // The Host checks the input, which a model wrote.
      const params = (typeof input === 'string' ? unquoted(input) : input) as Record<string, unknown>;
      const call = { sessionId, inputId: randomUUID(), name, input: params };
      const start = async (): Promise<string> => (await client.runs.startTool(call)).runId;
      try {
        return await workspace.run(start, (run) => outcomeOf(client, run), signal);
      } catch (error) {
        if (!hasCode(error, 'invalid_params')) throw error;
        return { text: messageOf(error), isError: true };
      }
    },
    close: () => workspace.close(),
  };
}

async function outcomeOf(
  { sessions }: ProductClient,
  { sessionId, runId, error }: Run,
): Promise<ToolOutcome> {
  // Notices may follow the call's own item.
  const { items } = await sessions.readHistory(sessionId, { limit: 10 });
  const item = items.findLast((it) => it.runId === runId && it.tool);
  if (!item?.tool) return { text: error?.message ?? 'The call was not run.', isError: true };
  let { text } = item;
  while (text.length < item.totalLength) {
    text += (await sessions.readItem(sessionId, item.id, { offset: text.length })).text;
  }
  const images = await Promise.all(
    (item.attachments ?? []).map(({ path }) => sessions.readAttachment(sessionId, path)),
  );
  const isError = item.tool.status !== 'completed' || item.tool.isError === true;
  return { text, isError, ...(images.length > 0 && { images }) };
}
