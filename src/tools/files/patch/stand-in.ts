// `apply_patch` stands in for `edit`: a Run that has the one has the other, and a model is offered the one that it knows.
import type { Tool } from '../../tool.ts';
import { edit } from '../edit.ts';
import { applyPatch } from './apply-patch.ts';

/** An app's own tool of that name is the one that the app expects. */
export function withPatchTool(tools: Tool[]): Tool[] {
  if (tools.some(({ descriptor }) => descriptor.name === applyPatch.descriptor.name)) return tools;
  return tools.flatMap((tool) => (tool === edit ? [tool, applyPatch] : tool));
}

/** Whether a list of names allows one of `tools`. Either name allows both tools for editing. */
export function isListed(tool: Tool, names: readonly string[], tools: readonly Tool[]): boolean {
  const pair: Tool[] = [edit, applyPatch];
  const alike = pair.includes(tool) && tools.includes(applyPatch) ? pair : [tool];
  return alike.some(({ descriptor }) => names.includes(descriptor.name));
}

export function withOneEditor(tools: readonly Tool[], writesPatches = false): readonly Tool[] {
  const spare = writesPatches && tools.includes(applyPatch) ? edit : applyPatch;
  return tools.filter((tool) => tool !== spare);
}
