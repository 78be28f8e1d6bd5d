// A server's resources are offered as two more of its tools, so that grants, rules and filters hold for them too.
import { z } from 'zod';
import { limits } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';

export type ResourceAction = 'list' | 'read';

const tools = {
  list: {
    description: "List this server's resources, a page at a time, and its templates for URIs.",
    inputSchema: { type: 'object', properties: { cursor: { type: 'string' } } },
  },
  read: {
    description:
      'Read a resource of this server: one that is listed, a filled-in template, or a [Resource URI] in a result.',
    inputSchema: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
  },
};

/** As a server would list them, under names that none of its own tools has. */
export function resourceTools(own: unknown[]): { name: string; action: ResourceAction }[] {
  const taken = new Set(own.map((it) => Object(it).name));
  const named = (name: string): string => (taken.has(name) ? named(`${name}_`) : name);
  const annotations = { readOnlyHint: true };
  return [
    { ...tools.list, ...{ annotations }, name: named('list_resources'), action: 'list' },
    { ...tools.read, ...{ annotations }, name: named('read_resource'), action: 'read' },
  ];
}

export const listInput = z.strictObject({ cursor: z.string().nullish() });
export const readInput = z.strictObject({ uri: z.string().min(1) });

/** A line each. The Host keeps a long result in a file, which the model can search and read on in. */
export function describeResources(items: unknown[]): string[] {
  return items.map((item) => {
    const { uri, uriTemplate, name, mimeType, description } = Object(item);
    const about = [name, mimeType && `(${mimeType})`, description].filter(Boolean).join(' ');
    return `${uriTemplate ?? uri} ${oneLine(about, limits.previewLength)}`;
  });
}
