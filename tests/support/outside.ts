import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startTimeOf } from '../../src/system/process-identity.ts';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { openHost } from './host.ts';

export const mockAgent = (...args: string[]) => ({
  command: process.execPath,
  args: [resolve('tests/support/acp-agent.mjs'), ...args],
});

/** The text of an Input that makes the mock agent take these steps. */
export const steps = (...list: object[]) => JSON.stringify(list);

export const isAlive = (pid: number) => startTimeOf(pid) !== undefined;

/** What the mock agents of a Project have logged under that key. */
export function logged(workDir: string, key: string) {
  const file = join(workDir, 'agent.jsonl');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : [];
  return lines.map((line) => JSON.parse(line)).filter((it) => key in it);
}

/** A test Host whose provider is the outside agent `mock`. */
export async function openOutside(launch: object = mockAgent(), options: TestHostOptions = {}) {
  const providers = { mock: { protocol: 'acp', ...launch } } as const;
  const host = await openHost({ ...options, config: { provider: 'mock', providers, ...options.config } });
  return {
    ...host,
    logged: (key: string) => logged(host.workDir, key),
    shows: (text: string) => host.until(({ items }) => items.some((it) => it.text === text)),
  };
}
