import { z } from 'zod';
import {
  type Agent,
  type AgentOutput,
  type AgentTurn,
  depthOf,
  rootPath,
  taskName,
  taskNameOf,
} from '../../contract/agent.ts';
import { limits } from '../../contract/limits.ts';
import { hasEnded } from '../../contract/run.ts';
import { backgroundNames, timeoutAs } from '../../tools/aliases.ts';
import { defineTool } from '../../tools/define.ts';
import type { Aliases, Intent, Tool, ToolContext, ToolResult } from '../../tools/tool.ts';
import type { Authority } from '../authority.ts';
import type { RunActor } from '../run/run.ts';
import type { SessionActor, SessionRegistry } from '../session.ts';
import { followUp, interrupt, outputOf, spawn, waitFor } from './turns.ts';

/** The context whose model makes a call. */
interface Caller {
  session: SessionActor;
  run: RunActor;
  signal: AbortSignal;
}

export const agentToolNames = [
  'agent_spawn',
  'agent_followup',
  'agent_send',
  'agent_wait',
  'agent_output',
  'agent_interrupt',
  'agent_tree',
] as const;

const actorPath = z.string();
const objective = z.string().regex(/\S/);
const background = z.boolean().optional();
const aliases = {
  params: { objective: ['prompt', 'message'], text: ['message'], background: backgroundNames },
  convert: { timeout: timeoutAs('timeoutMs') },
  unused: ['description'],
};

/** As Claude Code and OpenCode spell it. Their `description` is a few words that name the task. */
const spawnAliases: Aliases = {
  ...aliases,
  names: ['task', 'agent'],
  params: { ...aliases.params, agent: ['subagent_type', 'agent_type'] },
  convert: { description: (words) => ({ taskName: taskNameOf(String(words)) }) },
};

/** What a client does with `agents.*`, for the model. */
export function agentTools(sessions: SessionRegistry): Tool[] {
  function tool<Shape extends z.ZodRawShape>(
    name: (typeof agentToolNames)[number],
    description: string,
    shape: Shape,
    act: (input: z.infer<z.ZodObject<Shape>>, caller: Caller) => Promise<ToolResult>,
  ): Tool {
    const run = (
      input: z.infer<z.ZodObject<Shape>>,
      { sessionId, signal }: ToolContext,
    ): Promise<ToolResult> => {
      signal.throwIfAborted();
      const session = sessions.find(sessionId) as SessionActor;
      return act(input, { session, run: session.run as RunActor, signal });
    };
    // An agent's own calls each pass the gate. An outside agent's need not, so its start does.
    const intent = (input: object): Intent => {
      const { registrationId } = input as { registrationId?: string };
      if (!registrationId) return { kind: 'none' };
      sessions.services.outsideAgent(registrationId);
      return { kind: 'outside', registrationId };
    };
    const spellings = name === 'agent_spawn' ? spawnAliases : aliases;
    return defineTool({
      name,
      description,
      input: z.object(shape),
      aliases: spellings,
      parallel: true,
      intent,
      run,
    });
  }

  async function report(caller: Caller, agents: Agent[], timeoutMs?: number): Promise<ToolResult> {
    const { session, signal } = caller;
    await session.journal.stored();
    const { outputs } = await waitFor(sessions, agents, { signal, timeoutMs });
    return tell(caller, outputs);
  }

  async function follow(caller: Caller, turn: AgentTurn, inBackground?: boolean): Promise<ToolResult> {
    if (inBackground) return { text: `${turn.actorPath} is at work. agent_wait gives its result.` };
    return report(caller, [caller.session.agents.get(turn.actorPath)]);
  }

  return [
    tool(
      'agent_spawn',
      'Hand a task to an agent with a fresh context in this same folder, and get its final reply. Use it for a wide search or an independent part of the work; calls in one reply run side by side. It sees only `objective`, so say all that it needs and what to report. `tools` limits it to those tools. With `background` the call returns at once.',
      {
        taskName,
        objective,
        agent: z.string().optional(),
        tools: z.array(z.string()).optional(),
        registrationId: z.string().optional(),
        background,
      },
      async ({ objective: work, background, agent, ...facts }, caller) => {
        const { session, run, signal } = caller;
        const definition = agent
          ? await session.services.namedAgent(session.project, agent, run.authority.env)
          : undefined;
        signal.throwIfAborted();
        const spawning = { ...facts, work, definition, spawnedBy: 'model' } as const;
        const turn = spawn(sessions, session, spawning, inherited(run));
        tellOfModel(caller, session.agents.get(turn.actorPath));
        return follow(caller, turn, background);
      },
    ),
    tool(
      'agent_followup',
      'Give one of your agents more to do. It keeps its context.',
      { actorPath, objective, background },
      async ({ actorPath, objective, background }, caller) => {
        const { session, run, signal } = caller;
        const agent = await sessions.open(own(caller, actorPath).sessionId);
        signal.throwIfAborted();
        const ceiling = session.agents.find(session.actorPath)?.tools;
        return follow(caller, followUp(agent, objective, inherited(run), { tools: ceiling }), background);
      },
    ),
    tool(
      'agent_send',
      `Leave a message for an agent, or for ${rootPath}, to read before its next step. It starts no turn.`,
      { actorPath, text: objective },
      async ({ actorPath, text }, { session }) => {
        if (actorPath !== rootPath) session.agents.get(actorPath);
        session.agents.post(actorPath, session.actorPath, text);
        return { text: 'It is stored.' };
      },
    ),
    tool(
      'agent_wait',
      'Wait for those of your agents, or for all that are at work, and get their results.',
      {
        actorPaths: z.array(actorPath).optional(),
        timeoutMs: z.number().int().min(0).max(limits.agentWaitMs).optional(),
      },
      ({ actorPaths, timeoutMs }, caller) => {
        const active = caller.session.agents.active.filter((agent) => isOwn(caller, agent));
        return report(caller, actorPaths?.map((path) => own(caller, path)) ?? active, timeoutMs);
      },
    ),
    tool(
      'agent_output',
      "An agent's latest result, without waiting.",
      { actorPath },
      async ({ actorPath }, caller) => {
        const agent = caller.session.agents.get(actorPath);
        // Such as a lesson's draft, which no model may use before a person trusts it.
        if (agent.spawnedBy === 'host' && depthOf(actorPath) === 1 && !agent.workflow) {
          throw new Error(`What ${actorPath} writes is for the user to read.`);
        }
        await caller.session.journal.stored();
        return tell(caller, [await outputOf(sessions, agent)]);
      },
    ),
    tool('agent_interrupt', 'Stop one of your agents.', { actorPath }, ({ actorPath }, caller) => {
      const agent = own(caller, actorPath);
      interrupt(sessions, agent);
      return report(caller, [agent]);
    }),
    tool('agent_tree', 'List the agents, and how each stands.', {}, async (_, { session }) => ({
      text:
        session.agents.all.map(({ actorPath, turn }) => `${actorPath}: ${turn?.phase}`).join('\n') ||
        'There are none.',
    })),
  ];
}

/** A child works for the same owner, with a credential for no more than the providers that its parent may use now. */
export function inherited(run: RunActor): Authority {
  const { grants: _, terms, ...rest } = run.authority;
  // The schema is for the Run's own reply.
  const authority = { ...rest, terms: terms && { allow: terms.allow, addDirs: terms.addDirs } };
  const parentRunIds = [...run.parentRunIds, run.runId];
  const credential = authority.bound?.credential;
  if (!authority.bound || !credential) return { ...authority, parentRunIds };
  const providers = credential.providers.filter((name) => run.providerNames().includes(name));
  return {
    ...authority,
    parentRunIds,
    bound: { ...authority.bound, credential: { ...credential, providers } },
  };
}

/** People watch the caller's transcript, and need to hear only once that a named agent has another model. */
function tellOfModel({ session, run }: Caller, { agent, notice }: Agent): void {
  const alike = session.agents.all.filter((it) => it.agent === agent && it.notice === notice);
  if (notice && alike.length === 1)
    session.transcript.append({ type: 'notice', text: `Agent ${agent}: ${notice}`, runId: run.runId });
}

/** A model directs only the agents below it that a model spawned. Waiting for any other could be waiting for itself. */
function isOwn({ session }: Caller, { actorPath, spawnedBy }: Agent): boolean {
  return spawnedBy === 'model' && actorPath.startsWith(`${session.actorPath}/`);
}

function own(caller: Caller, actorPath: string): Agent {
  const agent = caller.session.agents.get(actorPath);
  if (!isOwn(caller, agent)) throw new Error(`${actorPath} is not one of your agents.`);
  return agent;
}

function tell(caller: Caller, outputs: AgentOutput[]): ToolResult {
  const { agents } = caller.session;
  const parts = outputs.map((output) => {
    const { actorPath, runId, phase, text, error } = output;
    if (!hasEnded(output)) return `${actorPath} is still ${phase}.`;
    if (isOwn(caller, agents.get(actorPath))) agents.noteRead(actorPath, runId);
    return `${actorPath} ended as ${phase}.\n${text ?? error?.message ?? ''}`.trimEnd();
  });
  const isError = outputs.some(({ phase }) => phase === 'failed' || phase === 'unknown');
  return { text: parts.join('\n\n') || 'None of your agents is at work.', isError };
}
