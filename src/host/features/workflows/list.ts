import { planOf } from '../../../actors/workflow/plan.ts';
import { TroupeError } from '../../../contract/errors.ts';
import { asText } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result } from '../../../contract/methods/table.ts';
import { head } from '../../../contract/text.ts';
import type { WorkflowDefinition } from '../../../contract/workflow.ts';
import { explained } from '../../../system/own-fault.ts';
import { missingArgs, takesText } from './args.ts';
import { readWorkflow, type WorkflowFile, workflowFiles, workflowsDir } from './files.ts';

async function check(
  file: WorkflowFile,
  all: WorkflowFile[],
): Promise<{ definition: WorkflowDefinition } | { message: string }> {
  try {
    return await planOf(await readWorkflow(file, all));
  } catch (error) {
    return { message: head(explained(error), limits.previewLength) };
  }
}

export async function listWorkflows(workDir: string): Promise<Result<'catalog.workflows'>> {
  const files = await workflowFiles(workDir);
  const listing: Result<'catalog.workflows'> = { workflows: [], issues: [] };
  for (const file of files.slice(0, limits.workflowFiles)) {
    const found = await check(file, files);
    if ('message' in found) listing.issues.push({ path: file.path, ...found });
    else {
      const { description, steps } = found.definition;
      const [stepIds, requiredArgs] = [steps.map(({ id }) => id), missingArgs(found.definition)];
      const defaults = Object.entries(found.definition.args ?? {}).map(([name, value]) => ({
        name,
        default: head(asText(value), limits.previewLength),
      }));
      const args = [...requiredArgs.map((name) => ({ name })), ...defaults];
      listing.workflows.push({
        ...file,
        description,
        stepIds,
        args,
        requiredArgs,
        takesText: takesText(found.definition),
      });
    }
  }
  if (files.length > limits.workflowFiles) {
    const message = `Only the first ${limits.workflowFiles} files are listed (workflowFiles). The rest can be started by name.`;
    listing.issues.push({ path: workflowsDir(workDir), message });
  }
  return listing;
}

export async function findWorkflow(workDir: string, name: string): Promise<WorkflowDefinition> {
  const files = await workflowFiles(workDir);
  const file = files.find((it) => it.name === name);
  if (!file) {
    const names = head(files.map((it) => it.name).join(', '), limits.previewLength) || 'none';
    throw new TroupeError(
      'not_found',
      `There is no ${name}.yaml in ${workflowsDir(workDir)}. It has: ${names}.`,
    );
  }
  const found = await check(file, files);
  if ('definition' in found) return found.definition;
  throw new TroupeError('invalid_params', `${file.path}: ${found.message}`, { path: file.path });
}
