import { existsSync } from 'node:fs';
import {
  type GrantSuggestion,
  type Interaction,
  type InteractionResponse,
  nobodyThere,
  type PermissionOptions,
} from '../../contract/interaction.ts';
import type { PermissionMode } from '../../contract/settings.ts';
import { somePaths } from '../../contract/worktree.ts';
import { hint, shellWord } from '../hosting/hint.ts';
import type { Printer } from './printers.ts';

/** The settings for the kinds of grant that no `--allow` stands for. */
const settings: Partial<Record<GrantSuggestion['kind'], string>> = {
  port: 'sandboxPorts',
  variable: 'sandboxEnv',
  unsandboxed: 'execPolicy.unsandboxed',
};

/** The answer when nobody can be asked. It tells the person what would have allowed the call. */
export async function decline(
  interaction: Interaction,
  mode: PermissionMode,
  report: Printer,
): Promise<InteractionResponse> {
  if (interaction.kind === 'question') {
    const questions = interaction.options.questions.map(({ question }) => question).join(' ');
    await report({
      type: 'notice',
      text: `There is no terminal to ask at, so this went unanswered: ${questions}`,
    });
    return { kind: 'cancel' };
  }
  const { subject, toolName, reason, plan, input, diff, grantSuggestions } = interaction.options;
  // A rejection would be remembered as the person's own answer.
  if (subject === 'trust') {
    const paths = somePaths(Object.keys(Object(input)));
    const text = diff
      ? `The change to ${paths} is ignored, with no terminal to ask at. What you agreed to before goes on counting. \`${hint('trust')}\` accepts it.`
      : `What this Project sets up in ${paths} is ignored, with no terminal to ask at. \`${hint('trust')}\` makes it count.`;
    await report({ type: 'notice', text });
    return { kind: 'cancel' };
  }
  if (subject === 'mcp_servers') {
    const text = `Other agents' MCP servers are not started, with no terminal to ask at. \`${hint('mcp accept')}\` agrees to them.`;
    await report({ type: 'notice', text });
    return { kind: 'cancel' };
  }
  if (subject === 'keep_changes') {
    const { paths } = input;
    const redo = hint(`sessions redo ${interaction.sessionId} ${paths.map(shellWord).join(' ')}`);
    await report({
      type: 'notice',
      text: `${reason} There is no terminal to ask at, so the change to ${somePaths(paths)} was undone. To bring it back: ${redo}`,
    });
    return { kind: 'permission', decision: { type: 'reject', reason: nobodyThere } };
  }
  if (subject === 'workflow_step') {
    await report({
      type: 'notice',
      text: `A step needs a person's approval, and there is no terminal to ask at: ${reason}`,
    });
    return { kind: 'cancel' };
  }
  // Only full access lets a call destroy what no checkpoint has.
  const isUnkept = grantSuggestions.some(({ kind }) => kind === 'unkept');
  const modes =
    mode === 'ask' && !isUnkept ? 'accept-edits (for work in this directory) or full-access' : 'full-access';
  const what = subject === 'connection' ? 'a connection' : toolName;
  const way = interaction.options.inEveryMode
    ? 'change that file'
    : (!isUnkept && narrowWay(interaction.options, mode)) || `pass --permission-mode ${modes}`;
  const text =
    subject !== 'plan'
      ? `Rejected ${what}, with no terminal to ask at. ${reason} To allow it, ${way}.`
      : `${plan}\n\nThere is no terminal to approve this plan at. To carry it out, pass --continue --permission-mode accept-edits.`;
  await report({ type: 'notice', text });
  return {
    kind: 'permission',
    decision: {
      type: 'reject',
      reason: `${nobodyThere} Go on without it, or say what you would need.`,
    },
  };
}

/** The flags that would allow no more than this call, and the settings for what no flag allows. */
function narrowWay(options: PermissionOptions, mode: PermissionMode): string {
  const flags = rulesFor(options).map((rule) => `--allow ${shellWord(rule)}`);
  const { path, reason } = options;
  const folder = options.grantSuggestions.find(({ kind }) => kind === 'read' || kind === 'edit');
  const opensFolder =
    folder &&
    reason === `${path} is outside the Project.` &&
    (folder.kind === 'read' || mode !== 'ask') &&
    folder.value !== path &&
    existsSync(folder.value);
  const wider = opensFolder ? `, or --add-dir ${shellWord(folder.value)} for that whole folder` : '';
  const steps = [flags.length > 0 && `pass ${flags.join(' ')}${wider}`, settingsFor(options)];
  return steps.filter(Boolean).join(', and ');
}

function rulesFor({ grantSuggestions, path, reason, input }: PermissionOptions): string[] {
  const rules = grantSuggestions.flatMap(({ kind, value }) => {
    if (kind === 'site') return `WebFetch(domain:${new URL(value).hostname})`;
    if (kind === 'command') return `Bash(${value}:*)`;
    if (kind === 'tool') return /^mcp__[^*]+$/.test(value) ? value : [];
    if (kind !== 'read' && kind !== 'edit') return [];
    const pattern = (path ?? value).replace(/[*?[\]\\]/g, '\\$&');
    return `${kind === 'read' ? 'Read' : 'Edit'}(/${pattern}${path ? '' : '/**'})`;
  });
  // A program such as `rm` is too broad to be offered whole, but one plain use of it can be allowed.
  const { command } = Object(input);
  const isPlain =
    reason.startsWith('No rule or grant allows') && /^[\w./@:=+-]+( [\w./@:=+-]+)*$/.test(command);
  return rules.length === 0 && isPlain ? [`Bash(${command})`] : [...new Set(rules)];
}

/** Of several prefixes the first will do, but a command needs each of its variables. */
function settingsFor({ grantSuggestions }: PermissionOptions): string | undefined {
  const steps = Object.entries(settings).flatMap(([kind, key]) => {
    const offered = grantSuggestions.filter((it) => it.kind === kind);
    const values = (kind === 'variable' ? offered : offered.slice(0, 1)).map(({ value }) =>
      kind === 'port' ? value : JSON.stringify(value),
    );
    return values.length > 0 ? `${values.join(', ')} to ${key}` : [];
  });
  return steps.length > 0 ? `add ${steps.join(' and ')} in your config` : undefined;
}
