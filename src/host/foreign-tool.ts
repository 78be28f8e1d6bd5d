import type { Ajv } from 'ajv';
import { z } from 'zod';
import { messageOf, TroupeError } from '../contract/errors.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import type { Tool } from '../tools/tool.ts';

/** One for each dialect, since compiling a meta-schema costs far more than any tool's schema does. */
const checkers = new Map<unknown, Pick<Ajv, 'validateSchema'>>();

/** Makes tools of an app's descriptors, or refuses them all: a bad schema would fail every request it is in. */
export async function foreignTools<Descriptor extends ToolDescriptor>(
  descriptors: readonly Descriptor[],
  taken: readonly Tool[],
  runOf: (descriptor: Descriptor) => Tool['run'],
): Promise<Tool[]> {
  const names = new Set(taken.map(({ descriptor }) => descriptor.name));
  const tools: Tool[] = [];
  for (const given of descriptors) {
    const { name, description, inputSchema } = given;
    if (names.has(name)) throw refusal(name, 'another tool has that name. Choose another');
    names.add(name);
    const input = await inputOf(given);
    tools.push({
      descriptor: { name, description, inputSchema },
      input,
      intent: () => ({ kind: 'none' }),
      run: runOf(given),
    });
  }
  return tools;
}

async function inputOf({ name, inputSchema }: ToolDescriptor): Promise<z.ZodType> {
  // Ajv's own `$async` would make the check a promise, which passes whatever it is given.
  const { $schema, $async: _, ...schema } = inputSchema;
  if (schema.type !== 'object') throw refusal(name, 'its inputSchema must have "type": "object"');
  // As in MCP, a schema is of 2020-12 unless it says otherwise.
  const Dialect = /draft-0/.test(String($schema))
    ? (await import('ajv')).Ajv
    : (await import('ajv/dist/2020.js')).Ajv2020;
  const checker = checkers.get(Dialect) ?? new Dialect({ strict: false, logger: false });
  checkers.set(Dialect, checker);
  const ajv = new Dialect({ strict: false, logger: false, validateSchema: false });
  try {
    checker.validateSchema(schema, true);
    const fits = ajv.compile(schema);
    return z.unknown().superRefine((input, context) => {
      if (!fits(input)) context.addIssue(ajv.errorsText(fits.errors, { dataVar: 'input' }));
    });
  } catch (error) {
    throw refusal(name, `its inputSchema is no valid JSON Schema (${messageOf(error)})`);
  }
}

function refusal(name: string, cause: string): TroupeError {
  return new TroupeError('invalid_params', `The tool "${name}" was refused: ${cause}.`, { tool: name });
}
