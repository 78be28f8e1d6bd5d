// What a named agent's definition does to its Runs, and to those of the agents below it.
import type { AgentDefinition, ToolScope } from '../../contract/agent.ts';
import {
  joinToolRules,
  type RuleSubject,
  readToolRule,
  type ToolRules,
} from '../../tools/policy/tool-rules.ts';
import type { Authority } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import { settingsUnder } from '../settings.ts';

/** The Project's rules, and those of each definition that this context works under. */
export function toolRulesOf({ services, agents, actorPath, root }: SessionParts): ToolRules {
  let all = services.environment.toolRules();
  for (const { definition } of agents.lineage(actorPath)) {
    if (!definition) continue;
    const rules = [...definition.rules];
    // Plan mode runs sandboxed commands unasked, which a file must not get where the Session asks.
    if (definition.onlyReads && root.settings.current().permissionMode === 'ask')
      rules.push({ list: 'ask', tool: 'bash', unless: [] });
    for (const { list, unless, ...about } of rules) {
      const rule = {
        ...subjectOf(about, list),
        unless: unless.map((it) => ({ tool: it.tool, subject: subjectOf(it, 'allow') })),
        text: textOf(about) + (unless.length > 0 ? ` (other than ${unless.map(textOf).join(', ')})` : ''),
        source: definition.path ?? definition.name,
      };
      all = joinToolRules(all, { [list]: [rule] });
    }
  }
  return all;
}

/** Throws for a scope that the gate can't test. */
export function subjectOf(about: ToolScope, list: 'deny' | 'ask' | 'allow'): RuleSubject {
  return about.scope ? readToolRule(textOf(about), list) : { kind: 'tool', pattern: about.tool };
}

function textOf({ tool, scope }: ToolScope): string {
  return scope ? `${tool}(${scope})` : tool;
}

/** Settles, for the turn that is about to begin, which model the agent's file means. */
export function chooseModel(agent: SessionParts, { env, bound }: Authority): void {
  const { agents, actorPath, services, root, transcript } = agent;
  const definition = agents.definitionOf(actorPath);
  if (!definition?.model) return;
  const ofSession = root.settings.current();
  const above = settingsUnder(agents.lineage(actorPath).slice(0, -1), ofSession);
  // A lease is for its own providers.
  const from = { isTrusted: definition.isTrusted && !bound?.credential, env };
  const {
    provider = above.provider,
    model,
    notice,
  } = services.environment.modelInFile(definition.model, above, from);
  if (notice && notice !== agents.get(actorPath).notice) transcript.append({ type: 'notice', text: notice });
  const route = model ? { under: ofSession.provider, choice: { provider, model } } : undefined;
  agents.change(actorPath, { model, notice }, { route });
}

/** Whether an outside agent, which has its own prompt and tools, would be passing over a definition. */
export function isBoundByDefinition({ agents, actorPath }: SessionParts): boolean {
  const narrows = (it?: AgentDefinition): boolean => !!it && (it.rules.length > 0 || !!it.onlyReads);
  return !!agents.definitionOf(actorPath) || agents.lineage(actorPath).some((it) => narrows(it.definition));
}
