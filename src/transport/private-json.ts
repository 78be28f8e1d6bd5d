import { readFileSync } from 'node:fs';
import type { z } from 'zod';
import { replaceFile } from '../system/replace-file.ts';

/** Undefined where the file is missing or damaged. */
export function readPrivateJson<Value>(path: string, shape: z.ZodType<Value>): Value | undefined {
  try {
    return shape.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}

export function writePrivateJson(path: string, value: object): Promise<void> {
  return replaceFile(path, `${JSON.stringify(value, null, 2)}\n`, 0o600);
}
