import { existsSync, mkdirSync } from 'node:fs';
import { basename } from 'node:path';
import { finished } from 'node:stream/promises';
import { pino } from 'pino';
import { createStream, type RotatingFileStream } from 'rotating-file-stream';
import { limits } from '../../contract/limits.ts';
import { head } from '../../contract/text.ts';
import type { ProfilePaths } from '../../transport/profile.ts';

export interface DaemonLog {
  info(fields: object, message: string): void;
  error(fields: object, message: string): void;
  /** Resolves once every line is in the file. */
  close(): Promise<void>;
}

const textLength = 4096;
/** A file is rotated after the line that fills it, so it is rotated this much early. */
const roomForLastLine = 256 * 1024;

/** JSON lines in `host.log`, and the older ones in `host.log.1`. */
export function openLog(paths: ProfilePaths): DaemonLog {
  // Opened at the first line, so that the loser of a race to start never touches the winner's file.
  let file: RotatingFileStream | undefined;
  let wasOpened = false;
  const logger = pino(
    {
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      serializers: { err: (described) => described },
      formatters: {
        level: (level) => ({ level }),
        log: (fields) =>
          Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, describe(value)])),
      },
    },
    {
      write(line) {
        // A log that was deleted is begun anew, but a profile is not brought back for it.
        if (wasOpened && !existsSync(paths.log) && existsSync(paths.database)) {
          file?.end();
          [file, wasOpened] = [undefined, false];
        }
        // A write that failed, as on a full disk, has ended the stream.
        if (file?.destroyed) file = undefined;
        file ??= openFile(paths)
          ?.on('open', () => (wasOpened = true))
          .on('rotation', () => (wasOpened = false));
        if (file?.writable) file.write(line);
      },
    },
  );
  return {
    info: (fields, message) => logger.info(fields, message),
    error: (fields, message) => logger.error(fields, message),
    async close() {
      if (file) await finished(file.end()).catch(() => {});
    },
  };
}

/** A log that can't be written, as on a full disk, must not end the Host. */
function openFile({ profileDir, log }: ProfilePaths): RotatingFileStream | undefined {
  try {
    mkdirSync(profileDir, { recursive: true, mode: 0o700 });
  } catch {
    return undefined;
  }
  const size = `${limits.logFileBytes - roomForLastLine}B` as const;
  return createStream(basename(log), { path: profileDir, size, rotate: 1, mode: 0o600 }).on(
    'error',
    () => {},
  );
}

/** An error's other fields may hold a whole request, with its key. */
function describe(value: unknown): unknown {
  if (value instanceof Error) {
    return { type: value.name, message: describe(value.message), stack: describe(value.stack) };
  }
  return typeof value === 'string' ? head(value, textLength) : value;
}
