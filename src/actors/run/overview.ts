import { unsearched } from '../../tools/policy/by-rules.ts';
import { commandEnvironment } from '../sandbox/surroundings.ts';
import type { RunParts } from './run-parts.ts';

/**
 * What the model is told of the Project. It is kept with the Session, since a change would break the
 * provider's cache, and is made anew only with the prompt's date, which breaks that anyway.
 */
export async function overviewOf(run: RunParts, date: string): Promise<string | undefined> {
  // A model that was given no way to look at the Project is not meant to see it.
  if (!run.toolset.find('read') && !run.toolset.find('bash')) return undefined;
  const { root, project, services } = run.session;
  const { row } = root.journal;
  if (row.overview?.date === date) return row.overview.text;
  const { environment } = services;
  const unnamed = [...environment.config().denyRead, ...unsearched(environment.toolRules())];
  const text = await services.describeProject(project.workDir, commandEnvironment(run), unnamed);
  // An agent may have looked meanwhile.
  if (row.overview?.date !== date) row.overview = { date, text };
  return row.overview.text;
}
