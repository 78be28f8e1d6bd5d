import { z } from 'zod';
import { stateValue } from '../../src/contract/common.ts';
import { exitReceipt } from '../../src/contract/exit.ts';
import { inputReceipt } from '../../src/contract/input.ts';
import { grant, interaction, interactionResponse } from '../../src/contract/interaction.ts';
import { item, textPage } from '../../src/contract/item.ts';
import type { Method } from '../../src/contract/methods/declare.ts';
import { historyBoundary } from '../../src/contract/methods/history.ts';
import { transition } from '../../src/contract/methods/inspection.ts';
import { methods } from '../../src/contract/methods/table.ts';
import { receipt } from '../../src/contract/receipt.ts';
import { run, runError } from '../../src/contract/run.ts';
import { project, session } from '../../src/contract/session.ts';
import { settingsOverrides, settingsPatch } from '../../src/contract/settings.ts';
import { requestRecord, statistics, toolRecord } from '../../src/contract/statistics.ts';
import { table } from './markdown.ts';

/** Shapes that are spelled out once, under the names that `troupe/contract` gives their types. */
const types: Record<string, z.ZodType> = {
  ExitReceipt: exitReceipt,
  Grant: grant,
  HistoryBoundary: historyBoundary,
  InputReceipt: inputReceipt,
  Interaction: interaction,
  InteractionResponse: interactionResponse,
  Item: item,
  Receipt: receipt,
  Project: project,
  RequestRecord: requestRecord,
  Run: run,
  RunError: runError,
  Session: session,
  SettingsOverrides: settingsOverrides,
  SettingsPatch: settingsPatch,
  Statistics: statistics,
  TextPage: textPage,
  ToolRecord: toolRecord,
  Transition: transition,
};

const intro = `# Method reference

Every method of a [ProductClient](sdk.md), as \`client.<namespace>.<method>\`. Each returns a promise, and its last object also takes a \`signal\`. After a lost connection a **read** is sent again and a **write** never is. One that **executes** is put to [\`authorizeExecution\`](embedding.md#authorization) first.

A field with no type is a string, and \`?\` marks one that may be left out. Times are milliseconds since 1970. Named shapes are under [Types](#types), and a \`StateValue\` is XState's.

The client's own members are on other pages: [\`sessions.observe\`](sdk.md#watching), [\`actors\`](sdk.md#remote-actors), [\`workflows.subscribe\`](agents.md#running) and [\`learning.subscribe\`](extending.md#lessons).`;

export function reference(): string {
  const namespaces = new Map<string, string[]>();
  for (const [name, method] of Object.entries<Method>(methods)) {
    const [namespace = ''] = name.split('.');
    if (!method.internal)
      namespaces.set(namespace, [...(namespaces.get(namespace) ?? []), entry(name, method)]);
  }
  const shapes = Object.entries(types).map(([name, schema]) => [`\`${name}\``, `\`${spell(schema)}\``]);
  return [
    intro,
    ...[...namespaces].flatMap(([namespace, entries]) => [`## ${namespace}`, ...entries]),
    '## Types',
    table([['Type', 'Shape'], ...shapes]),
  ].join('\n\n');
}

function entry(name: string, { kind, doc, args, params, result, executes }: Method): string {
  const named = Object.entries<z.ZodType>(params.shape).filter(
    ([key]) => !args.includes(key) && key !== 'binding',
  );
  const positional = args.map((key) => field([key, params.shape[key]]));
  const last = named.length > 0 ? [`{${named.map(field).join(', ')}}`] : [];
  const call = `${name}(${[...positional, ...last].join(', ')})`;
  const nature = `${kind === 'read' ? 'Read' : 'Write'}${executes ? ', executes' : ''}`;
  return `### ${name}\n\n**${nature}.** ${doc}\n\n- Call: \`${call}\`\n- Result: \`${brief(result)}\``;
}

function field([key, schema]: [string, z.ZodType]): string {
  const type = brief(schema);
  const isOptional = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  const fallback = schema instanceof z.ZodDefault ? ` = ${literal(schema.def.defaultValue)}` : '';
  return `${key}${isOptional ? '?' : ''}${type === 'string' ? '' : `: ${type}`}${fallback}`;
}

function brief(schema: z.core.$ZodType): string {
  if (schema === stateValue) return 'StateValue';
  return Object.keys(types).find((name) => types[name] === schema) ?? spell(schema);
}

function spell(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return brief(schema.unwrap());
  if (schema instanceof z.ZodNullable) return `${brief(schema.unwrap())} | null`;
  if (schema instanceof z.ZodEnum) return schema.options.map(literal).join(' | ');
  if (schema instanceof z.ZodLiteral) return [...schema.values].map(literal).join(' | ');
  if (schema instanceof z.ZodUnion) return schema.options.map(brief).join(' | ');
  if (schema instanceof z.ZodRecord) return 'object';
  if (schema instanceof z.ZodArray) {
    const element = brief(schema.element);
    const isChoice = ['union', 'enum', 'nullable'].includes(schema.element._zod.def.type);
    return isChoice && !(element in types) ? `(${element})[]` : `${element}[]`;
  }
  if (!(schema instanceof z.ZodObject)) return schema._zod.def.type;
  // One that extends a named shape is written as that shape and the rest.
  const fields = Object.entries<z.ZodType>(schema.shape);
  for (const [name, base] of Object.entries(types)) {
    if (base === schema || !(base instanceof z.ZodObject)) continue;
    if (Object.entries(base.shape).some(([key, inner]) => schema.shape[key] !== inner)) continue;
    return `{...${name}, ${fields
      .filter(([key]) => !(key in base.shape))
      .map(field)
      .join(', ')}}`;
  }
  return `{${fields.map(field).join(', ')}}`;
}

function literal(value: unknown): string {
  return typeof value === 'string' ? `'${value}'` : String(value);
}
