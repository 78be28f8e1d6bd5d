import { isRecord } from '../../../../contract/json.ts';
import type { Finding } from '../../moving-in/finding.ts';
import type { Declared } from '../declared.ts';

/** A server in another agent's file. */
export interface FoundServer {
  agent: 'Claude Code' | 'Codex' | 'OpenCode';
  name: string;
  file: string;
  /** `local` is in the user's file and for one Project, and `project` in that Project's own file. */
  level: 'user' | 'local' | 'project';
  /** In the form of `mcpServers`. */
  entry: Record<string, unknown>;
  /** The entry with `{file:…}` as it was written, if it has that. */
  written?: Record<string, unknown>;
  /** Why it can't be offered. */
  fault?: string;
}

/** What some files hold. Of one agent's servers of one name, the last counts. */
export interface Found {
  servers: FoundServer[];
  findings: Finding[];
}

export function variablesOf({ agent }: Pick<FoundServer, 'agent'>): Declared['variables'] {
  return agent === 'Claude Code' ? undefined : 'braces';
}

/** A file's table of servers. What is not one is a finding. */
export function serversIn(
  table: unknown,
  where: Pick<FoundServer, 'agent' | 'file' | 'level'>,
  convert: (given: Record<string, unknown>, name: string) => Pick<FoundServer, 'entry' | 'written'>,
): Found {
  if (!isRecord(table)) {
    const finding = { path: where.file, subject: 'its MCP servers', why: 'They must be given by name.' };
    return { servers: [], findings: table === undefined ? [] : [finding] };
  }
  const servers = Object.entries(table).map(([name, given]): FoundServer => {
    try {
      if (!isRecord(given)) throw new Error('It must be an object.');
      // A key with no value would count as one that was given.
      return { ...where, name, ...JSON.parse(JSON.stringify(convert(given, name))) };
    } catch (error) {
      return { ...where, name, entry: {}, fault: Object(error).message };
    }
  });
  return { servers, findings: [] };
}

export function joined(all: Found[]): Found {
  return { servers: all.flatMap((it) => it.servers), findings: all.flatMap((it) => it.findings) };
}

export function onlyFindings(path: string, whys: [subject: string, why: string][]): Found {
  return { servers: [], findings: whys.map(([subject, why]) => ({ path, subject, why })) };
}

/** The keys of a file that Troupe does not read. `ours` has advice for some. */
export function unreadKeys(path: string, others: object, ours: Record<string, string>): Found {
  const why = (key: string): string =>
    (Object.hasOwn(ours, key) && ours[key]) || 'Troupe has no such setting.';
  return onlyFindings(
    path,
    Object.keys(others).map((key) => [key, why(key)]),
  );
}
