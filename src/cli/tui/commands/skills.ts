import type { Callable } from '../../../client/callable.ts';
import type { CommandSummary, SkillSummary } from '../../../contract/prompt.ts';
import type { App } from '../app.ts';
import { section } from '../draw/text.ts';
import { printIssues } from './menus.ts';

export function usageOf({ name, argumentHint }: Callable): string {
  return argumentHint ? `/${name} ${argumentHint}` : `/${name}`;
}

/** `isTaken` tells the words that this UI keeps for commands of its own. */
export async function showSkills(app: App, isTaken: (word: string) => boolean): Promise<void> {
  const { client, projectId } = app;
  const [ofSkills, ofCommands] = await Promise.all([
    client.catalog.skills({ projectId }),
    client.catalog.commands({ projectId }),
  ]);
  const rowOf = (it: CommandSummary | SkillSummary): [string, string] => {
    const { userInvocable = true, modelInvocable = true } = 'userInvocable' in it ? it : {};
    const facts = [
      it.source,
      !userInvocable && 'only the model calls it',
      !modelInvocable && 'only you call it',
      userInvocable && isTaken(`/${it.name}`) && 'send it with Ctrl-S, since Enter runs the built-in one',
    ];
    return [userInvocable ? usageOf(it) : it.name, `${it.description} (${facts.filter(Boolean).join('; ')})`];
  };
  if (ofSkills.skills.length === 0)
    app.say('There are no skills. Save one as .troupe/skills/<name>/SKILL.md.');
  else app.print((width) => section('Skills', ofSkills.skills.map(rowOf), width));
  app.print((width) => section('Commands', ofCommands.commands.map(rowOf), width));
  printIssues(app, [...ofSkills.issues, ...ofCommands.issues]);
}
