import { pastLimit, TroupeError } from '../../../contract/errors.ts';
import { asText } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import { argName, type WorkflowDefinition } from '../../../contract/workflow.ts';

type Args = NonNullable<WorkflowDefinition['args']>;

/** `$ARGUMENTS` is as in a command: the text that was given, or else all the args. */
const placeholder = new RegExp(String.raw`\{\{ ?args\.(${argName}) ?\}\}|\$ARGUMENTS\b`, 'gu');

function placeholdersIn({ steps }: WorkflowDefinition): (string | undefined)[] {
  return steps.flatMap(({ prompt }) => [...prompt.matchAll(placeholder)].map(([, name]) => name));
}

export function takesText(definition: WorkflowDefinition): boolean {
  return placeholdersIn(definition).includes(undefined);
}

/** The args that its prompts name, and that have no value. */
export function missingArgs(definition: WorkflowDefinition, values: Args = definition.args ?? {}): string[] {
  return [...new Set(placeholdersIn(definition))].flatMap((name) =>
    name === undefined || Object.hasOwn(values, name) ? [] : name,
  );
}

/** The definition with its prompts filled in. What no prompt names is added to each, so that none is lost. */
export function withArgs(definition: WorkflowDefinition, given: string | Args = ''): WorkflowDefinition {
  const named = typeof given === 'string' ? {} : given;
  // Beside named args, the text goes by the name `arguments`.
  const text = typeof given === 'string' ? given : Object.keys(given).length === 0 ? '' : given.arguments;
  const args = { ...definition.args, ...named };
  const missing = missingArgs(definition, args);
  if (missing.length > 0) {
    const message = `The workflow "${definition.name}" needs these args: ${missing.join(', ')}.`;
    throw new TroupeError('invalid_params', message, { missing });
  }
  const used = placeholdersIn(definition);
  const isUsed = (name: string): boolean =>
    used.includes(name) || (used.includes(undefined) && (text === undefined || name === 'arguments'));
  const unused = Object.entries(text ? { ...named, arguments: text } : named)
    .filter(([name]) => !isUsed(name))
    .map(([name, value]) => `\n\n${name}: ${asText(value)}`);

  let length = 0;
  const counted = (part: string): string => {
    length += part.length;
    if (length <= limits.workflowLength) return part;
    throw pastLimit(
      'too_large',
      'workflowLength',
      `A workflow may have ${limits.workflowLength} characters with its args filled in (workflowLength). Give a file's path instead.`,
    );
  };
  counted(JSON.stringify({ ...definition, args }));
  const steps = definition.steps.map((step) => ({
    ...step,
    prompt:
      step.prompt.replace(placeholder, (_, name?: string) =>
        counted(asText(name ? args[name] : (text ?? given))),
      ) + counted(unused.join('')),
  }));
  return { ...definition, args, steps };
}
