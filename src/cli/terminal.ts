import { openSync } from 'node:fs';
import { ReadStream } from 'node:tty';

let opened: ReadStream | undefined;

/** The keyboard of the person who sees stderr, if there is one. It is there even when stdin is a pipe. */
export function keyboard(): ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (process.stdin.isTTY) return process.stdin;
  try {
    opened ??= new ReadStream(openSync('/dev/tty', 'r'));
    return opened;
  } catch {
    return undefined;
  }
}
