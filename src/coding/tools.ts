import { TroupeError } from '../contract/errors.ts';
import type { ToolDescriptor } from '../contract/model.ts';
import type { CustomTool } from '../host/options.ts';
import { builtinTools } from '../tools/builtin.ts';
import type { Tool } from '../tools/tool.ts';

/** One of Troupe's own tools. It has no `run`, so that the only way to it is through the permission gate. */
export type CodingTool = Readonly<ToolDescriptor>;

const builtIn = new Map<CodingTool, Tool>(
  builtinTools.map((tool) => [Object.freeze(structuredClone(tool.descriptor)), tool]),
);

/** The tools for files, search, the shell, the web and asking. Filter the list by `name`, or add your own to it. */
export function codingTools(...options: never[]): CodingTool[] {
  if (options.length > 0) {
    const message =
      'codingTools takes no options. Give "workDir" and "config" to createAgent or createToolRunner.';
    throw new TroupeError('invalid_params', message);
  }
  return [...builtIn.keys()];
}

/** Parts Troupe's tools from the program's own. */
export function splitTools(given: readonly (CodingTool | CustomTool)[]): {
  coding: Tool[];
  custom: CustomTool[];
} {
  const coding = new Set<Tool>();
  const custom: CustomTool[] = [];
  for (const tool of given) {
    const own = builtIn.get(tool);
    if (own) coding.add(own);
    else if ('run' in tool && typeof tool.run === 'function') custom.push(tool);
    else {
      const message = `The tool "${tool.name}" has no "run" function. Give it one, or take it from codingTools() as it is.`;
      throw new TroupeError('invalid_params', message, { tool: tool.name });
    }
  }
  return { coding: [...coding], custom };
}
