// The servers in Claude Code's `.claude.json`.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { limits } from '../../../../contract/limits.ts';
import { statOf } from '../../../../system/stat.ts';
import { type Found, type FoundServer, joined, onlyFindings, serversIn } from './found.ts';

/** All that is kept of the file. */
export interface ClaudeFile {
  mcpServers?: unknown;
  /** By the Project's folder, the keys that are about servers. */
  projects?: Record<string, Record<string, unknown> | undefined>;
  fault?: string;
}

/** `JSON.parse` is quick, but its errors quote the file and may name no place. */
const script = `
const { parentPort, workerData: { path, library } } = require('node:worker_threads');
const text = new TextDecoder().decode(require('node:fs').readFileSync(path));
try {
  const { mcpServers, projects } = Object(JSON.parse(text.trim() ? text : '{}'));
  const ofServers = (project) => Object.entries(Object(project)).filter(([key, it]) =>
    /^mcpServers$|^(en|dis)abledMcp/.test(key) && Object.keys(Object(it)).length > 0);
  const kept = Object.entries(Object(projects)).map(([dir, it]) => [dir, Object.fromEntries(ofServers(it))]);
  parentPort.postMessage({ mcpServers, projects: Object.fromEntries(kept) });
} catch {
  const errors = [];
  require(library).parse(text, errors, { disallowComments: true });
  const line = text.slice(0, errors[0]?.offset).split('\\n').length;
  parentPort.postMessage({ fault: 'It is not JSON, from line ' + line + '.' });
}`;

/** The file can be many MB and holds logins, so it is read in a thread whose memory goes with it. */
export async function readClaudeFile(path: string): Promise<ClaudeFile> {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size > limits.claudeFileBytes)
    return { fault: `It is not a plain file of at most ${limits.claudeFileBytes} bytes.` };
  const library = createRequire(import.meta.url).resolve('jsonc-parser');
  const worker = new Worker(script, { eval: true, execArgv: [], workerData: { path, library } });
  return once(worker, 'message').then(
    ([kept]) => kept,
    (error: Error) => ({ fault: `${error.message}.` }),
  );
}

export function claudeServers(file: string, kept: ClaudeFile, projectDir: string | undefined): Found {
  const { mcpServers, disabledMcpServers, ...others } = kept.projects?.[projectDir ?? ''] ?? {};
  const level = (table: unknown, level: FoundServer['level']): Found =>
    serversIn(table, { agent: 'Claude Code', file, level }, ({ timeout, ...entry }, name) => ({
      entry: [disabledMcpServers].flat().includes(name)
        ? { disabled: true }
        : { timeoutMs: timeout, ...entry },
    }));
  const why = `Trust decides whether .mcp.json counts, and {"disabled": true} in the Project's .troupe/config.json turns one server off.`;
  return joined([
    level(kept.mcpServers, 'user'),
    level(mcpServers, 'local'),
    onlyFindings(file, kept.fault ? [['its MCP servers', kept.fault]] : []),
    onlyFindings(
      file,
      Object.keys(others).map((key) => [key, why]),
    ),
  ]);
}
