// What more than the tool itself must know of `apply_patch`.

/** A list of tools or a grant that names either of the two tools for editing holds for both. */
export function nameInRules(toolName: string): string {
  return toolName === 'apply_patch' ? 'edit' : toolName;
}

/** Whether a patch makes a file, as `write` would. */
export function addsFile(patch: unknown): boolean {
  return typeof patch === 'string' && /^[^\S\n]*\*\*\* *Add File:/im.test(patch);
}

/** The files that a patch names, for a call's title. */
export function pathsInPatch(patch: unknown): string | undefined {
  if (typeof patch !== 'string') return undefined;
  const headers = patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)/gm);
  return [...new Set(Array.from(headers, ([, path = '']) => path.trim()))].join(', ') || undefined;
}
