import { z } from 'zod';
import { id, time } from './common.ts';
import { type RunPhase, runError, runPhase } from './run.ts';
import { session } from './session.ts';
import type { Effort } from './settings.ts';
import { workflowSummary } from './workflow.ts';

/** The path of a Session's own context, under which its agents are named. */
export const rootPath = '/root';

export const taskName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,47}$/u, 'A taskName is up to 48 letters, digits, "_", "-" and "."');

/** A `taskName` from the first words of a text. */
export function taskNameOf(text: string): string {
  return (
    text
      .toLowerCase()
      .match(/[\p{L}\p{N}]{1,15}/gu)
      ?.slice(0, 3)
      .join('-') ?? 'agent'
  );
}

/** An agent that a file defines, or that is built in. */
export const namedAgent = z.object({
  name: z.string(),
  description: z.string(),
  source: z.enum(['project', 'user', 'builtin']),
  path: z.string().optional(),
  /** Its ceiling, where it has one. */
  tools: z.array(z.string()).optional(),
  /** As its file has it. */
  model: z.string().optional(),
});
export type NamedAgent = z.infer<typeof namedAgent>;

/** A tool, or with `scope` those of its calls that a rule such as `Bash(scope)` is about. */
export interface ToolScope {
  tool: string;
  scope?: string;
}

export interface AgentRule extends ToolScope {
  list: 'deny' | 'ask';
  unless: ToolScope[];
}

/** All that a named agent's file said when the agent was started. */
export interface AgentDefinition extends Omit<NamedAgent, 'source'> {
  prompt: string;
  rules: AgentRule[];
  /** The file is the user's own, or its Project was trusted. */
  isTrusted: boolean;
  effort?: Effort;
  maxIterations?: number;
  /** It works in plan mode, whatever its Session's is. */
  onlyReads?: boolean;
}

/** A child actor of a Session. Each of its turns is a Run. */
export const agent = z.object({
  /** As `/root/tests/unit`. */
  actorPath: z.string(),
  taskName: z.string(),
  /** Its context is a Session of its own, which no list shows. Observe it, or read its history, by this id. */
  sessionId: id,
  spawnedBy: z.enum(['client', 'model', 'host']),
  /** All that it and its descendants are shown and may call. It can only narrow. */
  tools: z.array(z.string()).optional(),
  /** The named agent that it is. */
  agent: z.string().optional(),
  /** The model that its file chose; and for people, why it is not the one that the file asks for. */
  model: z.string().optional(),
  notice: z.string().optional(),
  /** The outside agent that does its work. */
  registrationId: id.optional(),
  /** Set where it is a workflow, whose steps are the agents below it. */
  workflow: workflowSummary.optional(),
  status: session.shape.status,
  /** Its latest turn. */
  turn: z
    .object({
      runId: id,
      owner: z.string(),
      phase: runPhase,
      /** The Runs that it works for, the outermost first. Stopping any of them stops it. */
      parentRunIds: z.array(id),
      /** While it waits for a usage limit to reset: until when. */
      resetAt: time.optional(),
      /** It completed, but failed as a workflow's step: what was wrong with its reply. */
      misfit: z.string().optional(),
    })
    .optional(),
  createdAt: time,
});
export type Agent = z.infer<typeof agent>;

/** `turnId` and `runId` are the same id, since a turn is a Run. */
export const agentTurn = z.object({ actorPath: z.string(), turnId: id, runId: id });
export type AgentTurn = z.infer<typeof agentTurn>;

export const agentOutput = agentTurn.extend({
  phase: runPhase,
  /** Its last reply, once the turn has completed. */
  text: z.string().optional(),
  error: runError.optional(),
});
export type AgentOutput = z.infer<typeof agentOutput>;

/** A paused workflow is active, but does no work. Its steps that go on are agents of their own. */
export function isAgentAtWork({ status, workflow }: Agent): boolean {
  return status === 'waiting' || (status === 'working' && workflow?.state !== 'paused');
}

/** How an agent's latest turn stands, for people. */
export function outcomeOf(turn: Agent['turn']): RunPhase | 'idle' {
  return turn?.misfit === undefined ? (turn?.phase ?? 'idle') : 'failed';
}

export function parentPathOf(actorPath: string): string {
  return actorPath.slice(0, actorPath.lastIndexOf('/'));
}

/** 1 for a child of the root. */
export function depthOf(actorPath: string): number {
  return actorPath.split('/').length - 2;
}

/** Each below its parent, and siblings as they were given. Of two with one path, the later counts. */
export function inTreeOrder(agents: Agent[]): Agent[] {
  const children = new Map<string, Map<string, Agent>>();
  for (const it of agents) {
    const parent = parentPathOf(it.actorPath);
    children.set(parent, (children.get(parent) ?? new Map()).set(it.actorPath, it));
  }
  const below = (path: string): Agent[] =>
    [...(children.get(path)?.values() ?? [])].flatMap((it) => [it, ...below(it.actorPath)]);
  return below(rootPath);
}
