import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { skillMark } from '../../../actors/shell-hooks/hook.ts';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { head, oneLine } from '../../../contract/text.ts';
import { statOf } from '../../../system/stat.ts';
import { defineTool, resultRoom } from '../../../tools/define.ts';
import { isInside } from '../../../tools/real-path.ts';
import { deniedBy } from '../../../tools/secrets/deny-read.ts';
import { deniedMessage } from '../../../tools/secrets/hidden-paths.ts';
import type { Allowance, Workspace } from '../../../tools/tool.ts';
import { allowanceOf } from './allowed-tools.ts';
import { expand } from './expand.ts';
import { readEntries, readPromptText } from './file-cache.ts';
import { admitter, type PromptFolders } from './folders.ts';
import type { Prompt } from './library.ts';

/** Made once, since its descriptor is measured once. Each Run gives it its own skills. */
const definition = defineTool({
  name: 'skill',
  description: "Load a skill's instructions, or read one of the files that come with it.",
  input: z.object({
    name: z.string(),
    args: z.string().optional().describe('What the skill is to be applied to.'),
    file: z
      .string()
      .optional()
      .describe("A text file or folder to read instead, relative to the skill's folder."),
    offset: z.int().min(0).optional().describe('Where to go on in a long text.'),
  }),
  aliases: { names: ['activate_skill'], params: { name: ['skill'], args: ['arguments'] } },
  intent: () => ({ kind: 'none' }),
  run: async ({ name }) => {
    throw new Error(`There is no skill named ${JSON.stringify(name)} for you to load. Use a listed name.`);
  },
});

export function skillTool(skills: Prompt[], where: PromptFolders): typeof definition {
  return {
    ...definition,
    async run(input, context) {
      const { name, args = '', file, offset = 0 } = input;
      const skill = findPrompt(skills, name);
      // One that only a person may call still has files for the model to read.
      if (skill && file) return { text: page(await readBeside(skill, file, where, context), offset) };
      if (!skill?.file.modelInvocable) return definition.run(input, context);
      context.allow(grantsOf(skill, 'skill', where));
      const expansion = expand(skill, { kind: 'skill', args, where, sessionId: context.rootSessionId });
      // Its commands run once, with the first page.
      return { ...(offset === 0 && expansion), text: page(expansion.text, offset) };
    },
  };
}

/** The section of the system prompt, if the model may load any. */
export function skillList(skills: Prompt[]): string | undefined {
  const listed = skills.filter(({ file }) => file.modelInvocable);
  if (listed.length === 0) return undefined;
  const length = listed.reduce((total, { description }) => total + description.length, 0);
  const share = length > limits.skillListLength && Math.ceil(limits.skillListLength / listed.length);
  const lines = listed.map(
    ({ name, description }) => `- ${name}: ${share ? oneLine(description, share) : description}`,
  );
  return `# Skills
A skill holds the user's instructions for one kind of task. When a task fits one, load it with the skill tool before you start, and follow it. One that is in the conversation already needs no loading. Read the files that it names with the same tool.
${lines.join('\n')}`;
}

export function findPrompt<Item extends { name?: string }>(items: Item[], name: string): Item | undefined {
  return items.find((it) => it.name?.toLowerCase() === name.toLowerCase());
}

/** The `allowed-tools` that count just now. */
export function allowedToolsOf({ source, path, file }: Prompt, where: PromptFolders): string[] {
  return source === 'project' ? (where.agreedTools?.(path, file.allowedTools) ?? []) : file.allowedTools;
}

/** What a Run may do without asking, once it has that skill or command. */
export function grantsOf(prompt: Prompt, kind: 'skill' | 'command', where: PromptFolders): Allowance[] {
  const { file, isTrusted } = prompt;
  if (!isTrusted) return [];
  const grants = allowedToolsOf(prompt, where)
    .map((entry) =>
      entry.replace(/\$\{CLAUDE_(SKILL|PROJECT)_DIR\}/g, (_, it) =>
        it === 'SKILL' ? file.folder : where.workDir,
      ),
    )
    .flatMap((entry) => allowanceOf(entry, where.workDir));
  grants.push({ kind: 'tool', value: skillMark + prompt.path });
  return kind === 'skill' ? [...grants, { kind: 'read', value: file.folder }] : grants;
}

/** The user's own skills lie in Troupe's home, where `read` would ask, and learned ones where it never looks. */
async function readBeside(
  { file: { folder }, source }: Prompt,
  name: string,
  where: PromptFolders,
  place: Workspace,
): Promise<string> {
  const path = resolve(folder, name);
  const stats = isInside(path, folder) ? statOf(path) : undefined;
  const real = stats && realpathSync.native(path);
  if (!stats || !real || !isInside(real, folder)) {
    throw new Error(`The skill's folder has no ${JSON.stringify(name)}. The file "." lists what it has.`);
  }
  if ((await deniedBy(place)).covers(real)) throw new Error(deniedMessage(real));
  try {
    admitter(source, where)(real);
    if (!stats.isDirectory()) return readPromptText(real, stats);
    return readEntries(real, stats)
      .map((it) => (it.isDirectory() ? `${it.name}/` : it.name))
      .join('\n');
  } catch (error) {
    throw new Error(`${path} can't be read this way. ${messageOf(error)}`);
  }
}

function page(whole: string, offset: number): string {
  const text = head(whole.slice(offset), resultRoom);
  const end = offset + text.length;
  return end < whole.length ? `${text}\n[Go on with offset ${end}.]` : text;
}
