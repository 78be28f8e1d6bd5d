import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { eventName, guardOf, statesOf, transitionsOf } from '../../src/machines/chart.ts';
import * as exported from '../../src/machines/index.ts';
import { sampleWorkflow } from '../../src/testing/paths/workflow-samples.ts';

const machines = { ...exported, compileWorkflow: exported.compileWorkflow(sampleWorkflow) };

const sections: [machine: AnyStateMachine, title: string, lead: string][] = [
  [machines.sessionMachine, 'Session', 'A conversation in a Project: `client.actors.session(sessionId)`.'],
  [
    machines.inputMachine,
    'Input',
    'One thing that a person said: `client.actors.input(sessionId, inputId)`.',
  ],
  [machines.runMachine, 'Run', "The agent's work on Inputs: `client.actors.run(runId)`."],
  [
    machines.toolCallMachine,
    'Tool call',
    "A view has its top-level state, as its item's `tool.status`, where `holding` is `executing`.",
  ],
  [
    machines.interactionMachine,
    'Interaction',
    'A question to people: `client.actors.interaction(requestId)`.',
  ],
  [
    machines.exitMachine,
    'Exit',
    'A request to leave: `client.actors.exit(requestId)`. Its two parts run side by side.',
  ],
  [
    machines.compileWorkflow,
    'Workflow',
    'Each [workflow](agents.md#workflows) has a chart of its own. In this one `find` has an `outputSchema`, and `fix` needs it and an approval.',
  ],
  [
    machines.lessonMachine,
    'Lesson',
    'A skill that the model drafted: `statePath` in [`learning.get`](extending.md#lessons).',
  ],
  [
    machines.outsideAgentMachine,
    'Outside agent',
    'One process of an [outside agent](agents.md#outside-agents).',
  ],
  [
    machines.mcpServerMachine,
    'MCP server',
    'One [MCP server](mcp.md) in one Project. `mcp.status()` gives its `statePath`.',
  ],
  [
    machines.moduleProcessMachine,
    'Module process',
    'One process of an [extension module](hooks.md#isolation).',
  ],
  [
    machines.sandboxMachine,
    'Sandbox',
    "What a Session's [sandboxed commands](permissions.md#the-sandbox) share.",
  ],
  [machines.sessionLoadMachine, 'Session load', "One stay of a Session in the Host's memory."],
  [machines.hostMachine, 'Host', 'The one owner of a profile.'],
  [
    machines.managedProcessMachine,
    'Managed process',
    'One command, job or service that the Host has started.',
  ],
  [
    machines.outsideCallMachine,
    'Outside call',
    'A tool call that an [outside agent](agents.md#outside-agents) reports.',
  ],
  [
    machines.uplinkMachine,
    'Uplink',
    "A Host's connection to its [relay](remote.md#the-relay): `relay.state` in `devices.list()`.",
  ],
  [machines.connectionMachine, 'Connection', "A client's link to its Host: `client.connection`."],
];

const intro = `# Lifecycles

These are the statecharts that Troupe runs, as \`troupe/machines\` exports them. A [remote actor](sdk.md#remote-actors) gives their snapshots, \`inspect.timeline\` lists their transitions, and the [testing kit](testing.md#paths) walks them.

An arrow names its events, with a guard in brackets. Of an event's branches the first that fits is taken, and one with no guard takes the rest. An arrow from a box applies to every state in it. Events that leave a state as it is are listed with that state. \`owner.lost\` is what an unfinished actor hears when a new Host loads it.`;

export function lifecycles(): string {
  const names = new Map(Object.entries<AnyStateMachine>(machines).map(([name, machine]) => [machine, name]));
  for (const [machine, name] of names) {
    if (!sections.some(([it]) => it === machine))
      throw new Error(`Give ${name} a section in scripts/docs/lifecycles.ts.`);
  }
  const pages = sections.map(([machine, title, lead]) => {
    const name = names.get(machine);
    return `## ${title}\n\n\`${name}\`. ${lead}\n\n\`\`\`mermaid\n${diagram(machine)}\n\`\`\`\n\n${statesList(machine)}`;
  });
  return [intro, ...pages].join('\n\n');
}

/** A state goes by its own name, unless another in its chart has that too. */
function idOf(node: AnyStateNode): string {
  const isShared = statesOf(node.machine).some((it) => it !== node && it.parent && it.key === node.key);
  return isShared ? node.path.join('_') : node.key;
}

const stays = ({ source, target }: AnyTransitionDefinition): boolean => !target || target[0] === source;

function labelOf(transition: AnyTransitionDefinition): string {
  const guard = guardOf(transition);
  return `${eventName(transition.eventType)}${guard ? ` [${guard}]` : ''}`;
}

function diagram(machine: AnyStateMachine): string {
  // Transitions between the same two states share an arrow.
  const arrows = new Map<string, Set<string>>();
  for (const transition of transitionsOf(machine).filter((it) => !stays(it))) {
    const { source, target = [] } = transition;
    for (const to of target) {
      // Mermaid has no arrow from the whole chart, or from a box to a state inside it.
      const isInside = to.path.join('.').startsWith(`${source.path.join('.')}.`) || !source.parent;
      const origins = isInside ? Object.values(source.states).filter((node) => node !== to) : [source];
      for (const from of origins) {
        const arrow = `${idOf(from)} --> ${idOf(to)}`;
        arrows.set(arrow, (arrows.get(arrow) ?? new Set<string>()).add(labelOf(transition)));
      }
    }
  }
  const lines = [...arrows].map(([arrow, labels]) => `${arrow}: ${[...labels].join('<br>')}`);
  return ['stateDiagram-v2', ...indent([...boxes(machine.root), ...lines])].join('\n');
}

function boxes(parent: AnyStateNode): string[] {
  const states = Object.values(parent.states).flatMap((node) => {
    const id = idOf(node);
    const name = id === node.key ? [] : [`state "${node.key}" as ${id}`];
    if (node.type === 'final') return [...name, `${id} --> [*]`];
    // A state is drawn in the box that names it.
    if (node.type === 'atomic') return name.length === 0 && parent.parent ? [id] : name;
    return [`${name[0] ?? `state ${id}`} {`, ...indent(boxes(node)), '}'];
  });
  const [initial] = parent.type === 'compound' ? parent.initial.target : [];
  return initial ? [`[*] --> ${idOf(initial)}`, ...states] : states;
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function statesList(machine: AnyStateMachine): string {
  const code = (words: string[]): string => [...new Set(words)].map((word) => `\`${word}\``).join(', ');
  const sentence = (start: string, words: string[]): string =>
    words.length > 0 ? ` ${start} ${code(words)}.` : '';
  const lines = statesOf(machine)
    .slice(1)
    .map((node) => {
      const taken = transitionsOf(machine).filter((it) => it.source === node && stays(it));
      const events = taken.map((it) => eventName(it.eventType));
      return `- \`${node.path.join('.')}\`: ${node.description}${sentence('Tagged', node.tags)}${sentence('Can stay on', events)}`;
    });
  return lines.join('\n');
}
