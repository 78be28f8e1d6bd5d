// Reads a `hooks` value in Claude Code's form. What can't be kept as it was meant is left out, with why.

import { closestMatch } from 'leven';
import { z } from 'zod';
import { type ShellEvent, type ShellHook, shellEvents } from '../../../actors/shell-hooks/hook.ts';
import { messageOf } from '../../../contract/errors.ts';
import { parsePlainly } from '../../../contract/invalid.ts';
import { isRecord } from '../../../contract/json.ts';
import { limits, longestTimerMs } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';
import { readToolRule } from '../../../tools/policy/tool-rules.ts';
import { hideInCode } from '../../config/hide.ts';
import type { Finding } from '../moving-in/finding.ts';

export interface Declared {
  hooks: ShellHook[];
  findings: Finding[];
}

// A skill's front matter gives every value as text.
const flag = z.union([z.boolean(), z.stringbool()]).optional();
const handler = z.object({
  type: z.string().optional(),
  command: z.string().regex(/^[^\0]*\S[^\0]*$/, 'Give a command'),
  args: z.array(z.string()).optional(),
  timeout: z.coerce.number().positive().optional(),
  if: z.string().optional(),
  shell: z.literal('bash').optional(),
  async: flag,
  once: flag,
});

/** What Troupe gives the matcher of each event that is not about a tool or an agent. */
const matched: Partial<Record<ShellEvent, string[]>> = {
  SessionStart: ['startup', 'resume', 'compact'],
  PreCompact: ['manual', 'auto'],
  Notification: ['permission_prompt', 'elicitation_dialog'],
};

/** These can keep something from happening. */
export const guardEvents: readonly string[] = ['PreToolUse', 'UserPromptSubmit', 'Stop', 'SubagentStop'];

export function readHooks(value: unknown, source: string): Declared {
  const all: Declared = { hooks: [], findings: [] };
  const note = (subject: string, why?: string): void =>
    void all.findings.push({ path: source, subject, why });
  const leaveOut = (subject: string, why: string, guard?: Pick<ShellHook, 'matcher' | 'condition'>): void => {
    note(subject, guard ? `${why} The calls that it may guard ask instead.` : why);
    const fault = `${subject} in ${source} may guard this call, and can't be run. ${why}`;
    if (guard)
      all.hooks.push({ event: 'PreToolUse', source, label: '', command: '', timeoutMs: 0, ...guard, fault });
  };

  const readGroup = (name: string, group: unknown, at: string): void => {
    const event = shellEvents.find((it) => it === name);
    const isGuard = meantEvent(name) === 'PreToolUse';
    const {
      matcher: given = '',
      hooks,
      ...others
    } = isRecord(group) ? group : ({} as Record<string, unknown>);
    let filter: Pick<ShellHook, 'matcher' | 'condition'> = {};
    try {
      // Claude Code takes this for a pattern, which no tool's name fits.
      const [rule, tool] = /^(Bash|Read|Edit|Write)\([^|]*\)$/.exec(String(given)) ?? [];
      filter = { matcher: matcherOf(tool ?? given ?? '') };
      if (rule) filter.condition = readToolRule(rule, 'deny');
      if (rule) throw new Error('A matcher takes only names. Put the rule in "if".');
      if (!event) throw new Error(`Write "${name}" as "${meantEvent(name)}".`);
      if (!Array.isArray(hooks)) throw new Error('Write it as {"matcher": …, "hooks": [{"command": …}]}.');
      const values = matched[event];
      if (values?.every((it) => filter.matcher?.test(it) === false))
        throw new Error(`Troupe's only values for its matcher are ${values.join(', ')}.`);
    } catch (error) {
      leaveOut(at, messageOf(error), isGuard ? filter : undefined);
      return;
    }
    for (const key of Object.keys(others)) note(`${at}.${key}`, 'Troupe has no such setting.');
    // These two have nothing to match.
    if (event === 'Stop' || event === 'UserPromptSubmit') filter = {};
    for (const [index, entry] of hooks.entries()) {
      const [place, fields] = [`${at}.hooks[${index}]`, isRecord(entry) ? entry : {}];
      let condition: ShellHook['condition'];
      try {
        if (typeof fields.if === 'string') condition = readToolRule(fields.if, 'deny');
        if (condition && !event.includes('ToolUse')) throw new Error('"if" is only for the events of tools.');
        all.hooks.push({ event, source, ...filter, condition, ...commandOf(fields, event) });
        const unknown = Object.keys(fields).filter((key) => !Object.hasOwn(handler.shape, key));
        for (const key of unknown) note(`${place}.${key}`, 'Troupe has no such setting.');
        note(`hooks.${event}`);
      } catch (error) {
        leaveOut(place, messageOf(error), isGuard ? { ...filter, condition } : undefined);
      }
    }
  };

  if (!isRecord(value))
    leaveOut('hooks', 'It must be valid, and hold a list under the name of each event.', {});
  for (const [name, groups] of Object.entries(isRecord(value) ? value : {})) {
    const at = `hooks.${name}`;
    // As where a plugin's file was pasted in whole.
    const holdsGuard = /pre_?tool_?use"/i.test(JSON.stringify(groups));
    if (!meantEvent(name)) leaveOut(at, 'Troupe has no such event.', holdsGuard ? {} : undefined);
    else if (!Array.isArray(groups))
      leaveOut(at, 'It must be a list.', meantEvent(name) === 'PreToolUse' ? {} : undefined);
    else for (const [index, group] of groups.entries()) readGroup(name, group, `${at}[${index}]`);
  }
  return all;
}

/** The event, also where its name has a slip. */
function meantEvent(name: string): ShellEvent | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '');
  const match = closestMatch(plain(name), shellEvents.map(plain), { maxDistance: name.length > 6 ? 2 : 0 });
  return shellEvents.find((it) => plain(it) === match);
}

/** A list of names is exact, and anything else is a regular expression. */
function matcherOf(given: unknown): RegExp | undefined {
  if (typeof given !== 'string') throw new Error('Its matcher must be a string.');
  const text = given.trim();
  if (text === '' || text === '*') return undefined;
  if (/^[\w\s|,-]+$/.test(text)) return new RegExp(`^(?:${text.replace(/[\s|,]+/g, '|')})$`, 'i');
  try {
    return new RegExp(text);
  } catch {
    throw new Error('Its matcher is not a regular expression.');
  }
}

function commandOf(fields: Record<string, unknown>, event: ShellEvent): Omit<ShellHook, 'event' | 'source'> {
  if (typeof fields.type === 'string' && fields.type.trim().toLowerCase() !== 'command')
    throw new Error(`Troupe runs only hooks of the type "command", not "${oneLine(fields.type, 20)}".`);
  const data = parsePlainly(handler, fields);
  const { command, args, timeout } = data;
  const usualMs = event === 'UserPromptSubmit' ? limits.promptHookMs : limits.shellHookMs;
  return {
    label: oneLine(hideInCode(command, []), 80),
    command,
    args,
    timeoutMs: timeout ? Math.min(Math.ceil(timeout * 1000), longestTimerMs) : usualMs,
    isAsync: data.async || String(fields.asyncRewake) === 'true',
    runsOnce: data.once,
  };
}
