import { readdir, readFile, stat } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { messageOf, TroupeError } from '../../../contract/errors.ts';
import { parsePlainly } from '../../../contract/invalid.ts';
import { limits } from '../../../contract/limits.ts';
import { type WorkflowDefinition, workflowDefinition } from '../../../contract/workflow.ts';
import { toolNamed } from '../../../tools/policy/tool-rules.ts';
import { plainText } from '../prompts/file-cache.ts';

/** A workflow is known by its file's name, so a broken file can't be mistaken for a missing one. */
export interface WorkflowFile {
  name: string;
  path: string;
}

export const workflowsDir = (workDir: string): string => join(workDir, '.troupe', 'workflows');

export async function workflowFiles(workDir: string): Promise<WorkflowFile[]> {
  const dir = workflowsDir(workDir);
  const names = await readdir(dir).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw new TroupeError('invalid_params', `${dir} can't be read as a folder (${error.code}).`);
  });
  return names
    .filter((name) => /^[^.].*\.ya?ml$/i.test(name))
    .sort()
    .map((name) => ({ name: parse(name).name, path: join(dir, name) }));
}

/** Throws the cause, if it is broken. */
export async function readWorkflow(file: WorkflowFile, all: WorkflowFile[]): Promise<WorkflowDefinition> {
  const { name, path } = file;
  const namesake = all.find((other) => other.name === name && other !== file);
  if (namesake) throw new Error(`${namesake.path} has the same name. Rename one.`);
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error('It is not a file.');
  if (stats.size > limits.workflowLength)
    throw new Error(`It is larger than ${limits.workflowLength} bytes (workflowLength).`);
  const data = await parseYaml(plainText(await readFile(path)));
  if (typeof data !== 'object' || data === null || Array.isArray(data))
    throw new Error('It must be a mapping with `steps`.');
  // An empty key is as good as none. Not so in a step, whose empty `tools` could mean all or nothing.
  const filled = Object.entries(data).filter(([, value]) => value !== null);
  const definition = parsePlainly(workflowDefinition, { name, ...Object.fromEntries(filled) });
  // `Read` would otherwise leave its step with no tool. The name as written stays, since a Host Tool may have it.
  for (const step of definition.steps)
    step.tools &&= [...new Set(step.tools.flatMap((it) => [it, toolNamed(it)]))];
  return definition;
}

async function parseYaml(text: string): Promise<unknown> {
  const { parse: parseText } = await import('yaml');
  try {
    return parseText(text, { logLevel: 'error', merge: true });
  } catch (error) {
    // The first line has the cause and its place. The rest quotes the file.
    throw new Error(`It is not valid YAML: ${messageOf(error).replace(/:?\n[\s\S]*/, '')}.`);
  }
}
