import { resolve } from 'node:path';
import { outputDepth, tooDeep } from '../../actors/output.ts';
import type { Services } from '../../actors/services.ts';
import { messageOf, pastLimit, TroupeError } from '../../contract/errors.ts';
import { isTooDeep } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import type { Terms } from '../../contract/terms.ts';
import { nearName } from '../../contract/unknown-keys.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import { compileSchema } from '../../tools/json-schema.ts';
import { readToolRule } from '../../tools/policy/tool-rules.ts';
import { whyNoFolder } from '../features/moving-in/settings.ts';
import { realOf } from '../features/trust/parts.ts';

/** The terms as a Run keeps them, with real folders, or nothing if there are none. Throws if one can't be kept. */
export async function checkTerms(
  { allow = [], addDirs = [], outputSchema }: Terms,
  projectDir: string,
  { tools, environment: { hostEnv } }: Services,
): Promise<Terms | undefined> {
  if (allow.length + addDirs.length === 0 && !outputSchema) return undefined;
  for (const rule of allow) {
    try {
      checkRule(
        rule,
        tools.map(({ descriptor }) => descriptor.name),
      );
    } catch (error) {
      throw invalid('allow', `The rule ${JSON.stringify(rule)} can't be allowed. ${messageOf(error)}`);
    }
  }
  const folders = addDirs.map((given) => {
    const path = given.replace(/^~(?=\/|$)/, () => hostEnv.HOME ?? '~');
    const folder = realOf(resolve(projectDir, path));
    const why = whyNoFolder(folder, hostEnv);
    if (why) throw invalid('addDirs', `${folder} can't be added. ${why}`);
    return folder;
  });
  if (outputSchema) await checkOutputSchema(outputSchema);
  return { allow, addDirs: folders, ...(outputSchema && { outputSchema }) };
}

/** Also throws for the slips that would read as a rule that allows nothing. */
function checkRule(rule: string, toolNames: string[]): void {
  if (/\)[\s,]+[A-Z]\w*\(/.test(rule)) throw new Error('Give one rule at a time.');
  const { kind, pattern = '' } = readToolRule(rule, 'allow');
  const meant = kind === 'tool' && nearName(pattern, toolNames);
  if (meant && meant !== pattern) throw new Error(`Did you mean ${meant}?`);
}

async function checkOutputSchema(schema: Record<string, unknown>): Promise<void> {
  if (isTooDeep(schema, outputDepth)) throw invalid('outputSchema', `The output schema ${tooDeep}.`);
  if (JSON.stringify(schema).length > limits.outputSchemaLength) {
    const message = `The output schema is longer than ${limits.outputSchemaLength} characters (outputSchemaLength).`;
    throw pastLimit('too_large', 'outputSchemaLength', message);
  }
  await compileSchema(schema, 'output').catch((error) => {
    if (ownFaultOf(error)) throw error;
    throw invalid('outputSchema', `The output schema is no valid JSON Schema (${messageOf(error)}).`);
  });
}

function invalid(param: keyof Terms, message: string): TroupeError {
  return new TroupeError('invalid_params', message, { param });
}
