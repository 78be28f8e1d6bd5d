/** Whether a cut before `index` would part a surrogate pair. */
export function splitsPair(text: string, index: number): boolean {
  return index > 0 && (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** A slice keeps all of its source in memory, which a copy does not. */
function copy(slice: string): string {
  return ` ${slice}`.slice(1);
}

/** The start of `text`, at most `length` units, never half a character. */
export function head(text: string, length: number): string {
  return text.length <= length ? text : copy(text.slice(0, splitsPair(text, length) ? length - 1 : length));
}

/** The end of `text`, at most `length` units, never half a character. */
export function tail(text: string, length: number): string {
  const start = text.length - length;
  return start <= 0 ? text : copy(text.slice(splitsPair(text, start) ? start + 1 : start));
}

/** At most `length` units: the head and the tail, around a line that says what was cut. */
export function headAndTail(text: string, length: number): string {
  if (text.length <= length) return text;
  const mark = (count: number): string => `\n[… ${count} characters cut …]\n`;
  const half = Math.max(0, Math.floor((length - mark(text.length).length) / 2));
  const [start, end] = [head(text, half), tail(text, half)];
  return start + mark(text.length - start.length - end.length) + end;
}

/** At most `length` units: the head and the tail, around an ellipsis. */
export function headAndTailOfLine(text: string, length: number): string {
  const half = Math.floor(length / 2);
  return text.length <= length ? text : `${head(text, half)}…${tail(text, length - half - 1)}`;
}

/** One line of at most `length` units, for a title. */
export function oneLine(text: string, length: number): string {
  const line = head(text.trimStart(), length * 4)
    .replace(/\s+/g, ' ')
    .trimEnd();
  return line.length <= length ? line : `${head(line, length - 1)}…`;
}

/** Takes the secrets out of text that is about to be stored or shown. */
export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
}

/** "1 file", or "1,200 files". */
export function counted(count: number, thing: string, things = `${thing}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? thing : things}`;
}

/** "3.4 MiB". */
export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.max(1, Math.floor(Math.log2(bytes) / 10)));
  return `${(bytes / 1024 ** power).toFixed(1)} ${'KMG'[power - 1]}iB`;
}
