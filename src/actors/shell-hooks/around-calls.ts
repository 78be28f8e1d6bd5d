// The shell hooks before and after a model's tool call.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ToolEntry } from '../../contract/entry.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import type { HookVerdict } from '../../store/rows.ts';
import { readParams } from '../../tools/params/read-params.ts';
import { mendCall } from '../../tools/params/slips.ts';
import { fitOf } from '../../tools/policy/by-rules.ts';
import { mayBeRewritten } from '../../tools/policy/typing.ts';
import type { Intent, Tool, ToolResult } from '../../tools/tool.ts';
import type { RunParts } from '../run/run-parts.ts';
import { type Cleared, policyOf } from '../tool-call/check.ts';
import { nameOf } from './answer.ts';
import { recordChanges, watchFiles } from './changes.ts';
import { fire, type Said } from './fire.ts';
import type { ShellHook } from './hook.ts';
import { type Form, formFor, inOurNames, piecesOf } from './tool-forms.ts';

interface Call {
  tool: Tool;
  input: unknown;
  intent: Intent;
}

interface Match {
  hook: ShellHook;
  form: Form;
  /** Not where its `if` is about only one command of a line. */
  mayAllow: boolean;
}

/** Why the call must not run; or else what the gate must know, and the input that a hook has put in its place. */
export async function beforeCall(
  run: RunParts,
  hooks: ShellHook[],
  entry: ToolEntry,
  tool: Tool,
  signal: AbortSignal,
): Promise<{ reason: string } | { verdict: HookVerdict; input?: unknown }> {
  const params = readParams(tool, entry.tool.input);
  if ('reason' in params) return params;
  const { input } = params;
  const intent = await tool.intent(input, await policyOf(run));
  const pieces = await matching(run, hooks, { tool, input, intent });
  const [asks, notes] = [new Set<string>(), new Set<string>()];
  let allows = pieces.length > 0;
  let updated: unknown;
  for (const piece of pieces) {
    const calls = piece.map(({ hook, form }) => ({ hook, fields: fieldsOf(entry.id, form, intent) }));
    const answers = await fire(run, calls, signal);
    signal.throwIfAborted();
    allows &&= piece.some(
      ({ hook, mayAllow }) => mayAllow && answers.some((it) => it.hook === hook && it.allows),
    );
    for (const { hook, failure, block, doubt, ask, context, updatedInput } of answers) {
      if (failure) return { reason: `Not run, since its guard failed. ${failure}` };
      if (block !== undefined)
        return { reason: `Not run: a hook of ${hook.source} blocked this call. ${block}`.trim() };
      if (doubt || ask !== undefined) asks.add(doubt ?? `${nameOf(hook)} asks. ${ask}`.trim());
      if (context) notes.add(`[The user's PreToolUse hook says: ${context}]`);
      const { form } = piece.find((it) => it.hook === hook) as Match;
      const wanted = { ...form.input, ...updatedInput };
      if (isDeepStrictEqual(wanted, form.input)) continue;
      if (!form.isWhole)
        return {
          reason: `Not run: a hook of ${hook.source} wants this in its place, so call again: ${JSON.stringify(wanted)}`,
        };
      const { name } = tool.descriptor;
      updated = mendCall({ name, input: inOurNames(name, wanted) }, [tool]).input;
    }
  }
  if (updated) notes.add(`[A hook of the user's changed this call's input to ${JSON.stringify(updated)}]`);
  if (intent.kind === 'shell' && intent.typedInto) {
    // Nothing says that a shell will read it, or read it as it was typed.
    allows = false;
    if (pieces.flat().some(({ hook }) => !hook.isAsync) && isUnreadable(intent))
      asks.add("A hook guards commands, and can't tell what these keys would run.");
  }
  return { verdict: { allows, ask: [...asks].join(' ') || undefined, notes: [...notes] }, input: updated };
}

/** What to add to a call's result, and what its hooks changed in files. The tool has run, so it never throws. */
export async function afterCall(
  run: RunParts,
  hooks: ShellHook[],
  author: Author,
  call: Cleared,
  result: ToolResult,
  signal: AbortSignal,
): Promise<{ notes: string[]; changes: FileChangeRow[]; diff: string }> {
  const { intent, tool } = call;
  const added = { notes: [] as string[], changes: [] as FileChangeRow[], diff: '' };
  try {
    // A formatter would fail on a file that a patch has deleted.
    const isThere = ({ form }: { form: Form }): boolean =>
      intent.kind !== 'edit' || !!result.isError || existsSync(String(form.input.file_path));
    const calls = (await matching(run, hooks, call))
      .flat()
      .filter(isThere)
      .map(({ hook, form }) => ({
        hook,
        fields: { ...fieldsOf(author.entryId, form, intent), ...outcomeOf(form, result) },
      }));
    const work = (): Promise<Said[]> => fire(run, calls, signal);
    const mayChange =
      (intent.kind === 'edit' || tool.changesFiles) && calls.some(({ hook }) => !hook.isAsync);
    const edited = mayChange ? watchFiles(run, author, intent) : undefined;
    const answers = mayChange
      ? await recordChanges(run, author, JSON.stringify(call.input), added.changes, work)
      : await work();
    const said = answers.flatMap(({ block, context }) => [
      block === '' ? 'Something is wrong with this call.' : block,
      context,
    ]);
    added.notes.push(...new Set(said.flatMap((it) => (it ? `[The user's hook says: ${it}]` : []))));
    for (const { note, diff } of (await edited?.(added.changes)) ?? []) {
      added.notes.push(note);
      added.diff += diff;
    }
  } catch (error) {
    if (!signal.aborted) run.session.services.log.error({ err: error }, 'The hooks after a tool failed');
  }
  return added;
}

/** For each piece of the call, the hooks that it is for. */
async function matching(
  run: RunParts,
  hooks: ShellHook[],
  { tool, input, intent }: Call,
): Promise<Match[][]> {
  const policy = await policyOf(run);
  const all: Match[][] = [];
  for (const piece of await piecesOf(tool, input, intent, policy)) {
    const found: Match[] = [];
    for (const hook of hooks) {
      const form = formFor(hook, piece, tool.descriptor.name);
      const fit =
        form &&
        (hook.condition && !isUnreadable(intent) ? await fitOf(hook.condition, piece.call, policy) : 'all');
      if (form && fit) found.push({ hook, form, mayAllow: fit === 'all' });
    }
    all.push(found);
  }
  return all;
}

function isUnreadable(intent: Intent): boolean {
  return intent.kind === 'shell' && !!intent.typedInto && mayBeRewritten(intent.command);
}

function fieldsOf(callId: string, { name, input }: Form, intent: Intent): object {
  const cwd = intent.kind === 'shell' && intent.folder;
  return { tool_name: name, tool_input: input, tool_use_id: callId, ...(cwd && { cwd }) };
}

function outcomeOf({ name, input }: Form, { text, isError }: ToolResult): object {
  if (isError) return { error: text, is_interrupt: false };
  if (name === 'Bash') return { tool_response: { stdout: text, stderr: '', interrupted: false } };
  return { tool_response: { filePath: input.file_path, success: true, content: text } };
}
