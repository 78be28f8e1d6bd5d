import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { ProcessRecord } from '../../src/contract/process.ts';
import { builtinTools } from '../../src/tools/builtin.ts';
import { shellEnvironment } from '../../src/tools/environment.ts';
import { applyPatch } from '../../src/tools/files/patch/apply-patch.ts';
import { Processes, type ProcessLedger } from '../../src/tools/processes/processes.ts';
import { noSandbox } from '../../src/tools/sandbox/sandbox.ts';
import type { FileMemory, SeenFile, Tool, ToolContext, ToolResult } from '../../src/tools/tool.ts';
import { saveFile } from '../support/files.ts';

export const toolNamed = (name: string): Tool =>
  [...builtinTools, applyPatch].find((tool) => tool.descriptor.name === name)!;

export function fileMemory() {
  const seen = new Map<string, SeenFile>();
  const versions: { path: string; before: Buffer | null }[] = [];
  const files: FileMemory = {
    seen: async (path) => seen.get(path),
    noteSeen: (path, file) => void seen.set(path, file),
    change(writes, write) {
      versions.push(...writes.map(({ target, before }) => ({ path: target, before })));
      return write();
    },
  };
  return { ...files, versions };
}

/** A scratch Project and home, in which tools are called as the Host calls them. */
export function workbench(ledger: Partial<ProcessLedger> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-tools-')));
  const [workDir, homeDir] = [join(root, 'project'), join(root, 'home')];
  for (const folder of [workDir, homeDir]) mkdirSync(folder);
  const started: ProcessRecord[] = [];
  const ended: ProcessRecord[] = [];
  const processes = new Processes({
    started: async (record) => void started.push(record),
    ended: (record) => void ended.push(record),
    ...ledger,
  });
  const files = fileMemory();
  const env = shellEnvironment({ PATH: process.env.PATH, HOME: root }, {}, { names: new Set(), values: [] });
  onTestFinished(async () => {
    await processes.end(() => true);
    rmSync(root, { recursive: true, force: true });
  });

  const path = (name: string) => join(workDir, name);
  const bytes = (name: string) => readFileSync(path(name));
  return {
    ...{ root, workDir, homeDir, env, processes, started, ended, files, path, bytes },
    text: (name: string) => bytes(name).toString(),
    put(name: string, content: string | Buffer) {
      saveFile(path(name), content);
    },
    /** The pid that a command writes to this file, once it has. */
    async pidIn(name: string) {
      await expect.poll(() => bytes(name).toString(), { timeout: 15_000 }).toMatch(/^\d+\n$/);
      return Number(bytes(name).toString());
    },
    async call(name: string, given: unknown, overrides: Partial<ToolContext> = {}): Promise<ToolResult> {
      const tool = toolNamed(name);
      const context: ToolContext = {
        ...{ workDir, homeDir, env, processes, files, shell: 'bash', sandbox: noSandbox },
        ...{ sessionId: 'session', runId: 'run', callId: 'call', owner: 'client' },
        signal: new AbortController().signal,
        permits: async () => false,
        progress: () => {},
        jobs: () => processes.jobsOf(overrides.sessionId ?? 'session'),
        ...overrides,
      };
      try {
        const input = tool.input.parse(given);
        return await tool.run(input, { judged: await tool.intent(input, context), ...context });
      } catch (error) {
        return { text: (error as Error).message, isError: true };
      }
    },
  };
}

export const refusal = (text: RegExp) => ({ isError: true, text: expect.stringMatching(text) });
