// An agent's definition, from the fields of its files.
import type { AgentDefinition, AgentRule } from '../../../contract/agent.ts';
import { limits } from '../../../contract/limits.ts';
import { efforts } from '../../../contract/settings.ts';
import { oneLine } from '../../../contract/text.ts';
import { listOf } from '../prompts/front-matter.ts';
import { accessOf, type Note } from './access.ts';
import { type AgentFields, fieldsOf } from './agent-file.ts';

/** It has no `bash`, so it changes nothing on a machine with no sandbox either. */
export const explore: AgentFields = fieldsOf([
  ['description', 'Searches the code. It can only read.'],
  ['tools', 'read, glob, grep'],
  [
    'prompt',
    'You find things out, and change nothing. Search widely first, under each name that the thing may have, and then read only what bears on the question. Report the answer with path:line for each claim, and say where you looked for what you did not find.',
  ],
]);

const honoured =
  /^(name|description|prompt|tools|disallowedtools|permission|model|effort|maxturns|skills|disable|mode|permissionmode)$/;

const whyNot: Record<string, string | undefined> = {
  mcpservers: "An agent has its Session's servers. Add them with `troupe mcp add`.",
  hooks: "An agent's own hooks are not run. Put them in the settings.",
  isolation: 'An agent works in the folder of its Session.',
};

export interface Origin {
  name: string;
  path?: string;
  isTrusted: boolean;
  /** The text of a skill, if there is one of that name. */
  skillText(name: string): string | undefined;
}

export function textIn(layers: AgentFields[], key: string): string {
  const { written, value = '' } = layers.findLast((it) => it.has(key))?.get(key) ?? {};
  const items = [value ?? []].flat();
  if (items.some((it) => typeof it === 'object')) throw new Error(`Its \`${written}\` must be text.`);
  return items.join(', ').trim();
}

/** Throws where the agent can't be had as it was meant. */
export function define(layers: AgentFields[], origin: Origin, note: Note): AgentDefinition {
  const { name, path, isTrusted } = origin;
  const text = (key: string): string => textIn(layers, key);
  const { tools, rules } = accessOf(layers, note);
  for (const [key, { written, value }] of layers.flatMap((it) => [...it])) {
    if (honoured.test(key)) continue;
    const isGuard = key === 'hooks' && /PreToolUse/i.test(JSON.stringify(value));
    const guarded = isGuard ? ['bash', 'edit', 'write', 'web_fetch', 'mcp__*'] : [];
    rules.push(...guarded.map((tool): AgentRule => ({ list: 'ask', tool, unless: [] })));
    const why = Object.hasOwn(whyNot, key) ? whyNot[key] : 'Troupe has no such field.';
    note(written, `${why}${isGuard ? ' In place of its guard, you are asked before it acts.' : ''}`);
  }

  const mode = text('permissionmode').toLowerCase();
  if (!/^(plan|default|)$/.test(mode))
    note('permissionMode', "An agent has its Session's mode, unless this is `plan`.");
  const wanted = text('effort').toLowerCase().replace('xhigh', 'max').replace('none', 'off');
  const effort = efforts.find((it) => it === wanted);
  if (wanted && !effort) note('effort', `Write one of ${efforts.join(', ')}.`);
  const turns = text('maxturns');
  if (!/^([1-9]\d{0,8})?$/.test(turns))
    throw new Error(`Its limit of "${oneLine(turns, 20)}" turns must be a whole number above 0.`);
  const model = text('model');
  if (model.length > limits.nameLength || model.includes('\n'))
    throw new Error('Its `model` must be one name.');

  const skills = listOf(text('skills')).flatMap((skill) => {
    const found = origin.skillText(skill);
    if (!found) note(`the skill ${skill}`, 'There is no skill of that name for a model to load.');
    return found ?? [];
  });
  const prompt = [text('prompt'), ...new Set(skills)].join('\n\n').trim();
  if (prompt.length > limits.agentPromptLength)
    throw new Error(
      `Its prompt and skills have over ${limits.agentPromptLength} characters (agentPromptLength).`,
    );
  // Claude Code writes a page of examples after the sentences that say what an agent is for.
  const [summary = ''] = text('description').split('<example');
  const description = summary
    .replace(/\\+n/g, ' ')
    .replace(/\bExamples?:[\s-]{0,20}$/i, '')
    .trim();
  return {
    name,
    description: oneLine(description || prompt.replace(/^#+|\n.*/gs, ''), limits.agentDescriptionLength),
    path,
    isTrusted,
    prompt,
    tools,
    rules,
    model: model || undefined,
    effort,
    maxIterations: Number(turns) || undefined,
    onlyReads: mode === 'plan' || undefined,
  };
}
