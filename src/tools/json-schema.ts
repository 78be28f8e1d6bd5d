import type { Ajv } from 'ajv';
import type { Ajv2020 } from 'ajv/dist/2020.js';

/** Gives what is wrong with a value, if anything is. */
export type SchemaCheck = (value: unknown) => string | undefined;

/** One for each dialect, since compiling a meta-schema costs far more than any tool's schema does. */
const checkers = new Map<unknown, Pick<Ajv, 'validateSchema'>>();

/** Throws if it is no valid JSON Schema. Gives the Ajv of its dialect. */
export async function checkSchema({
  $schema,
  ...schema
}: Record<string, unknown>): Promise<typeof Ajv | typeof Ajv2020> {
  // As in MCP, a schema is of 2020-12 unless it says otherwise.
  const Dialect = /draft-0/.test(String($schema))
    ? (await import('ajv')).Ajv
    : (await import('ajv/dist/2020.js')).Ajv2020;
  const checker = checkers.get(Dialect) ?? new Dialect({ strict: false, logger: false });
  checkers.set(Dialect, checker);
  checker.validateSchema(schema, true);
  return Dialect;
}

/** Throws as `checkSchema` does. `subject` is what a fault calls the value. */
export async function compileSchema(given: Record<string, unknown>, subject: string): Promise<SchemaCheck> {
  const Dialect = await checkSchema(given);
  // Ajv's own `$async` would make the check a promise, which passes whatever it is given.
  const { $schema: _dialect, $async: _async, ...schema } = given;
  const ajv = new Dialect({ strict: false, logger: false, validateSchema: false });
  const fits = ajv.compile(schema);
  return (value) => {
    if (fits(value)) return undefined;
    // Ajv's own words do not say which key is one too many.
    const errors = fits.errors?.map((error) => {
      const key = error.params.additionalProperty ?? error.params.unevaluatedProperty;
      return key === undefined ? error : { ...error, message: `${error.message} (${JSON.stringify(key)})` };
    });
    return ajv.errorsText(errors, { dataVar: subject });
  };
}
