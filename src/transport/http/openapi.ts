import { z } from 'zod';
import { build } from '../../contract/build.ts';
import { errorCodes } from '../../contract/errors.ts';
import { sessionEvent } from '../../contract/events.ts';
import type { Method } from '../../contract/methods/declare.ts';
import { methods } from '../../contract/methods/table.ts';
import { view } from '../../contract/view.ts';
import { headerNames, statusOf } from './protocol.ts';

const error = z.object({
  error: z.object({
    code: z.enum(errorCodes),
    message: z.string(),
    details: z.record(z.string(), z.unknown()),
  }),
});
const text = { type: 'string' };
const failure = { $ref: '#/components/responses/Failure' };
const identity = [headerNames.instanceId, headerNames.instanceSecret];

/** OpenAPI 3.1, made from the method table. */
export function openApi(): object {
  const schemas: Record<string, object> = {};

  /** Adds a schema to the components, with those that it is made of, and refers to it. */
  function named(name: string, schema: z.ZodType, io: 'input' | 'output' = 'output'): { $ref: string } {
    const $ref = `#/components/schemas/${name}`;
    const json = JSON.stringify(z.toJSONSchema(schema, { io, unrepresentable: 'any' }));
    const {
      $schema: _,
      $defs = {},
      ...root
    } = JSON.parse(json, (key, value) => {
      // Python's `re` has no Unicode classes, so its tools would reject the whole document.
      if (key === 'pattern' && /\\p\{/.test(value)) return undefined;
      // A newer Host may add fields to a result.
      if (key === 'additionalProperties' && value === false && io === 'output') return undefined;
      return key === '$ref' && typeof value === 'string'
        ? $ref + value.slice(1).replace('/$defs/', '.')
        : value;
    });
    schemas[name] = root;
    for (const [part, each] of Object.entries<object>($defs)) schemas[`${name}.${part}`] = each;
    return { $ref };
  }

  const operationOf = (name: string, { doc, params, result }: Method): object => ({
    operationId: name,
    tags: name.split('.', 1),
    description: doc,
    parameters: identity.map((header) => ({ $ref: `#/components/parameters/${header}` })),
    requestBody: {
      required: !params.safeParse({}).success,
      content: asJson(named(`${name}.params`, params, 'input')),
    },
    responses: {
      200: { description: 'The result.', content: asJson(named(`${name}.result`, result)) },
      default: failure,
    },
  });
  const calls = Object.entries(methods).map(([name, it]) => [`/v1/${name}`, { post: operationOf(name, it) }]);
  const events = {
    operationId: 'sessions.events',
    tags: ['sessions'],
    description: "A Session's view, then its events. With `Last-Event-ID`, what came after that one.",
    parameters: [
      { name: 'sessionId', in: 'path', required: true, schema: text },
      { name: 'Last-Event-ID', in: 'header', schema: text },
    ],
    responses: {
      200: {
        description: `Server-sent events. The data of \`view\` is a ${named('View', view).$ref}, that of \`closed\` has a \`reason\`, and that of any other is a ${named('SessionEvent', sessionEvent).$ref}.`,
        content: { 'text/event-stream': { schema: text } },
      },
      default: failure,
    },
  };

  const statuses = Object.entries(statusOf).map(([code, status]) => `\`${code}\` ${status}`);
  const description = 'With the other of the two, an identity that outlives the request. Exits need one.';
  return {
    openapi: '3.1.0',
    info: { title: 'Troupe', version: build.version },
    security: [{ token: [] }],
    paths: { ...Object.fromEntries(calls), '/v1/sessions/{sessionId}/events': { get: events } },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      parameters: Object.fromEntries(
        identity.map((name) => [name, { name, in: 'header', description, schema: text }]),
      ),
      responses: {
        Failure: { description: `By code: ${statuses.join(', ')}.`, content: asJson(named('Error', error)) },
      },
      schemas,
    },
  };
}

function asJson(schema: object): object {
  return { 'application/json': { schema } };
}
