// The commands that only list something: skills, and statistics.
import { describeCost } from '../../contract/cost.ts';
import type { CommandSummary, SkillSummary } from '../../contract/prompt.ts';
import { counted } from '../../contract/text.ts';
import { usageOf } from '../callable.ts';
import { tokenTables } from '../token-use.ts';
import { type Face, projectOf, showIssues, showTable } from './face.ts';

export async function showSkills(face: Face, isBuiltIn: (name: string) => boolean): Promise<void> {
  const { client } = face;
  const projectId = projectOf(face);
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
      userInvocable && isBuiltIn(it.name) && `//${it.name} runs the built-in command of this name`,
    ];
    return [userInvocable ? usageOf(it) : it.name, `${it.description} (${facts.filter(Boolean).join('; ')})`];
  };
  if (ofSkills.skills.length === 0)
    face.say('There are no skills. Save one as .troupe/skills/<name>/SKILL.md.');
  else showTable(face, 'Skills', ofSkills.skills.map(rowOf));
  showTable(face, 'Commands', ofCommands.commands.map(rowOf));
  showIssues(face, [...ofSkills.issues, ...ofCommands.issues]);
}

export async function showCost(face: Face): Promise<void> {
  const { cost, usage } = await face.client.statistics.read(face.sessionId);
  const figure = (count: number): string => count.toLocaleString('en');
  face.say(
    `This Session's cost is ${describeCost(cost)}.\n${counted(usage.input, 'token')} in (${figure(usage.cacheRead)} from the cache), ${figure(usage.output)} out. /stats shows where they went.`,
  );
}

export async function showStatistics(face: Face): Promise<void> {
  const { client, sessionId } = face;
  const [statistics, use] = await Promise.all([
    client.statistics.read(sessionId),
    client.statistics.readTokens(sessionId),
  ]);
  const { usage, requestCount, physicalRequestCount, contexts, issues } = statistics;
  const figure = (count: number): string => count.toLocaleString('en');
  const rows: [string, string][] = [
    ['Requests', `${figure(requestCount)}, in ${counted(physicalRequestCount, 'attempt')}`],
    ['Input', `${counted(usage.input, 'token')}, ${figure(usage.cacheRead)} of them from the cache`],
    ['Output', `${counted(usage.output, 'token')}, ${figure(usage.thought)} of them reasoning`],
    ['Cost', describeCost(statistics.cost)],
    ...contexts.map(({ contextId, tokens, window, estimated }): [string, string] => [
      contextId === 'root' ? 'Context' : `Context of ${contextId}`,
      `${estimated ? 'about ' : ''}${figure(tokens)} of ${counted(window, 'token')}`,
    ]),
    ...issues.map((issue): [string, string] => ['Note', issue]),
  ];
  showTable(face, 'Statistics', rows);
  for (const { title, rows: shares } of tokenTables(use)) {
    // The figure goes first, since a table's first column is narrow.
    const turned = shares.map(([name, tokens]): [string, string] => [tokens, name]);
    showTable(face, title, turned);
  }
}
