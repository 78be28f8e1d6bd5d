import type { Project } from '../../../contract/session.ts';
import type { Prompts } from '../prompts/prompts.ts';

/** What the lessons need to know of the skills and commands that their names may meet. */
export type Named = Pick<Prompts, 'listSkills' | 'listCommands'>;

/**
 * What has each name in a Project, in words, by that name in lower case. A lesson of such a name would
 * never be used, or would take that one's place. The Project's lessons are left out: their folders keep them apart.
 */
export async function takenNames(prompts: Named, project: Project): Promise<Map<string, string>> {
  const { commands } = await prompts.listCommands(project);
  const skills = prompts.listSkills(project).skills.filter(({ source }) => source !== 'learned');
  return new Map([
    ...commands.map(({ name, path }): [string, string] => [
      name.toLowerCase(),
      path ? `the command in ${path}` : `the built-in command /${name}`,
    ]),
    ...skills.map(({ name, path }): [string, string] => [name.toLowerCase(), `the skill in ${path}`]),
  ]);
}

export function freeName(wanted: string, taken: ReadonlyMap<string, unknown>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted.slice(0, 60).replace(/-$/, '')}-${count}`;
  return name;
}
