import { z } from 'zod';
import { agentOutput } from '../../src/contract/agent.ts';
import { restoreReport } from '../../src/contract/changes.ts';
import { stateValue } from '../../src/contract/common.ts';
import { exitReceipt } from '../../src/contract/exit.ts';
import { delivery, inputReceipt } from '../../src/contract/input.ts';
import { grant, grantSuggestion, interaction, interactionResponse } from '../../src/contract/interaction.ts';
import { item, textPage } from '../../src/contract/item.ts';
import { lesson } from '../../src/contract/lesson.ts';
import type { Method } from '../../src/contract/methods/declare.ts';
import { historyBoundary } from '../../src/contract/methods/history.ts';
import { transition } from '../../src/contract/methods/inspection.ts';
import { methods } from '../../src/contract/methods/table.ts';
import { receipt } from '../../src/contract/receipt.ts';
import { registration } from '../../src/contract/registration.ts';
import { run, runError, runPhase } from '../../src/contract/run.ts';
import { project, session } from '../../src/contract/session.ts';
import { efforts, permissionModes, settingsOverrides, settingsPatch } from '../../src/contract/settings.ts';
import { requestRecord, statistics, toolRecord, usage } from '../../src/contract/statistics.ts';
import { workflowDefinition, workflowSummary } from '../../src/contract/workflow.ts';

/** Shapes that are spelled out once, under the names that `troupe/contract` gives their types. */
const types: Record<string, z.ZodType> = {
  AgentOutput: agentOutput,
  Delivery: delivery,
  Effort: z.enum(efforts),
  ExitReceipt: exitReceipt,
  Grant: grant,
  GrantSuggestion: grantSuggestion,
  HistoryBoundary: historyBoundary,
  InputReceipt: inputReceipt,
  Interaction: interaction,
  InteractionResponse: interactionResponse,
  Item: item,
  Lesson: lesson,
  McpStatus: methods['mcp.status'].result.element,
  Note: methods['memory.remember'].result,
  PermissionMode: z.enum(permissionModes),
  Project: project,
  Receipt: receipt,
  Registration: registration,
  RequestRecord: requestRecord,
  RestoreReport: restoreReport,
  Run: run,
  RunError: runError,
  RunPhase: runPhase,
  Session: session,
  SettingsOverrides: settingsOverrides,
  SettingsPatch: settingsPatch,
  Statistics: statistics,
  TextPage: textPage,
  ToolRecord: toolRecord,
  Transition: transition,
  Usage: usage,
  WorkflowDefinition: workflowDefinition,
  WorkflowSummary: workflowSummary,
};

const intro = `# Method reference

Every method of a [ProductClient](sdk.md), as \`client.<namespace>.<method>\`. Each returns a promise of the type after its colon, and its last object also takes a \`signal\`. After a lost connection a **read** is sent again and a **write** never is. One that **executes** is put to [\`authorizeExecution\`](embedding.md#authorization) first.

A field with no type is a string, and \`?\` marks one that may be left out. Times are milliseconds since 1970. Named shapes are under [Types](#types), and a \`StateValue\` is XState's.

The client's own members are on other pages: [\`sessions.observe\`](sdk.md#watching), [\`actors\`](sdk.md#remote-actors), [\`workflows.subscribe\`](agents.md#running) and [\`learning.subscribe\`](extending.md#lessons).`;

export function reference(): string {
  const namespaces = new Map<string, string[]>();
  for (const [name, method] of Object.entries<Method>(methods)) {
    const [namespace = ''] = name.split('.');
    if (!method.internal)
      namespaces.set(namespace, [...(namespaces.get(namespace) ?? []), entry(name, method)]);
  }
  const shapes = Object.entries(types).map(([name, schema]) => `- **${name}**: \`${spell(schema)}\``);
  return [
    intro,
    ...[...namespaces].flatMap(([namespace, entries]) => [`## ${namespace}`, ...entries]),
    '## Types',
    shapes.join('\n'),
  ].join('\n\n');
}

function entry(name: string, { kind, doc, args, params, result, executes }: Method): string {
  const named = Object.entries<z.ZodType>(params.shape).filter(
    ([key]) => !args.includes(key) && key !== 'binding',
  );
  const positional = args.map((key) => field([key, params.shape[key]]));
  const last = named.length > 0 ? [`{${named.map(field).join(', ')}}`] : [];
  const call = `${name.split('.')[1]}(${[...positional, ...last].join(', ')})`;
  const nature = `${kind === 'read' ? 'Read' : 'Write'}${executes ? ', executes' : ''}`;
  return `### ${name}\n\n\`${call}: ${brief(result)}\`\n\n**${nature}.** ${doc}`;
}

function field([key, schema]: [string, z.ZodType]): string {
  const type = brief(schema);
  const isOptional = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  const fallback = schema instanceof z.ZodDefault ? ` = ${literal(schema.def.defaultValue)}` : '';
  return `${key}${isOptional ? '?' : ''}${type === 'string' ? '' : `: ${type}`}${fallback}`;
}

function brief(schema: z.core.$ZodType): string {
  if (schema === stateValue) return 'StateValue';
  // Several schemas are made from one list of words.
  const isSame = (type: z.ZodType): boolean =>
    type === schema ||
    (type instanceof z.ZodEnum && schema instanceof z.ZodEnum && spell(type) === spell(schema));
  return Object.entries(types).find(([, type]) => isSame(type))?.[0] ?? spell(schema);
}

function spell(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return brief(schema.unwrap());
  if (schema instanceof z.ZodNullable) return `${brief(schema.unwrap())} | null`;
  if (schema instanceof z.ZodEnum) return schema.options.map(literal).join(' | ');
  if (schema instanceof z.ZodLiteral) return [...schema.values].map(literal).join(' | ');
  if (schema instanceof z.ZodUnion) return choice(schema.options);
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

/** The fields that all of its objects have are written once. */
function choice(options: readonly z.core.$ZodType[]): string {
  if (!options.every((option) => option instanceof z.ZodObject)) return options.map(brief).join(' | ');
  const each = options.map(({ shape }) => Object.entries<z.ZodType>(shape).map(field));
  const shared = each[0]?.filter((it) => each.every((fields) => fields.includes(it))) ?? [];
  const rest = each
    .map((fields) => `{${fields.filter((it) => !shared.includes(it)).join(', ')}}`)
    .join(' | ');
  return shared.length > 0 ? `{${shared.join(', ')}} & (${rest})` : rest;
}

function literal(value: unknown): string {
  return typeof value === 'string' ? `'${value}'` : String(value);
}
