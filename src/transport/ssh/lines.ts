// The wire of `troupe proxy`: one line that says how the opening went, then one frame a line.
import type { Readable, Writable } from 'node:stream';
import type { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { errorFromWire, notificationFrame } from '../frames.ts';

const newline = 0x0a;
const openingMethod = 'proxy.opening';
const openingStart = notificationFrame(openingMethod, undefined).slice(0, -1);

export function openingLine(failure?: TroupeError): string {
  const error = failure && { message: failure.message, data: { code: failure.code } };
  return notificationFrame(openingMethod, { error });
}

/** Undefined for any other line. A shell's banner may lack its last newline, and so share this one. */
export function readOpening(line: string): { error?: TroupeError } | undefined {
  const at = line.indexOf(openingStart);
  if (at < 0) return undefined;
  try {
    const { error } = JSON.parse(line.slice(at)).params;
    return { error: error && errorFromWire(error) };
  } catch {
    return undefined;
  }
}

/** A frame somewhat past its limit is read, so that its call can be refused by id. A longer line ends `input`. */
export function readLines(input: Readable, onLine: (line: string) => void): void {
  let parts: Buffer[] = [];
  let bytes = 0;
  input.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(newline); end >= 0; end = chunk.indexOf(newline, start)) {
      const line = Buffer.concat([...parts, chunk.subarray(start, end)]).toString();
      [parts, bytes, start] = [[], 0, end + 1];
      if (line.trim()) onLine(line);
    }
    parts.push(chunk.subarray(start));
    bytes += chunk.length - start;
    if (bytes > 2 * limits.frameBytes) input.destroy();
  });
}

/** False, with nothing written, where the reader is too far behind. */
export function writeLine(output: Writable, frame: string): boolean {
  if (output.writableLength > limits.proxyBacklogBytes) return false;
  // To JSON a tab is what a newline is: space between values, and a fault in a string.
  if (output.writable) output.write(Buffer.from(`${frame.replaceAll('\n', '\t')}\n`));
  return true;
}
