import { z } from 'zod';
import { messageOf, TroupeError } from '../contract/errors.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import { ownFaultOf } from '../system/own-fault.ts';
import { compileSchema } from '../tools/json-schema.ts';
import type { Tool } from '../tools/tool.ts';

/** Makes tools of an app's descriptors, or refuses them all: a bad schema would fail every request it is in. */
export async function foreignTools<Descriptor extends ToolDescriptor>(
  descriptors: readonly Descriptor[],
  takenNames: readonly string[],
  runOf: (descriptor: Descriptor) => Tool['run'],
): Promise<Tool[]> {
  const names = new Set(takenNames);
  const tools: Tool[] = [];
  for (const given of descriptors) {
    const { name, description, inputSchema } = given;
    if (names.has(name)) throw refusal(name, 'another tool has that name. Choose another');
    names.add(name);
    const input = await inputOf(given);
    tools.push({
      descriptor: { name, description, inputSchema },
      input,
      changesFiles: true,
      intent: () => ({ kind: 'none' }),
      run: runOf(given),
    });
  }
  return tools;
}

async function inputOf({ name, inputSchema }: ToolDescriptor): Promise<z.ZodType> {
  if (inputSchema.type !== 'object') throw refusal(name, 'its inputSchema must have "type": "object"');
  try {
    const faultIn = await compileSchema(inputSchema, 'input');
    return z.unknown().superRefine((input, context) => {
      const fault = faultIn(input);
      if (fault) context.addIssue(fault);
    });
  } catch (error) {
    if (ownFaultOf(error)) throw error;
    throw refusal(name, `its inputSchema is no valid JSON Schema (${messageOf(error)})`);
  }
}

function refusal(name: string, cause: string): TroupeError {
  return new TroupeError('invalid_params', `The tool "${name}" was refused: ${cause}.`, { tool: name });
}
