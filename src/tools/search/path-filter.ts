/**
 * Tests relative paths against a glob. One with no slash is for the file's name, at any depth.
 * ripgrep's own `--glob` will not do, since it brings back the files that .gitignore leaves out.
 */
export async function pathFilter(glob: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const negated = glob.startsWith('!');
  // picomatch would read these as a regular expression, but they are common in names: `app/(auth)/`.
  const literal = glob.replace(/\\.|[()|+]/g, (found) => (found.length === 1 ? `\\${found}` : found));
  const pattern = literal.slice(negated ? 1 : 0).replace(/\/$/, '/**');
  // With the flag, `*` also matches a line break in a name.
  const options = { dot: true, posix: true, flags: 's' };
  const matches = picomatch(pattern.includes('/') ? pattern : `**/${pattern}`, options);
  return (path) => matches(path) !== negated;
}

/** Flags that spare ripgrep the files that a glob such as `src/*.{ts,tsx}` could never match. */
export function extensionFlags(glob: string): string[] {
  const names = /^(?!!).*(\*\.(?:\w+|\{\w+(?:,\w+)+\}))$/.exec(glob)?.[1];
  return names ? [`--type-add=wanted:${names}`, '--type=wanted'] : [];
}
