import { join } from 'node:path';
import { isRecord } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import type { McpStatus } from '../../../contract/methods/mcp.ts';
import type { Project } from '../../../contract/session.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import type { Json } from '../../config/validate.ts';
import type { HostCore } from '../../core.ts';
import type { Finding } from '../moving-in/finding.ts';
import { configPart, type Part, serversPart } from '../trust/parts.ts';

/** An entry as it was written, and where. */
export interface Declared extends Pick<McpStatus, 'name' | 'source' | 'file'> {
  entry: unknown;
  /** Its variables are written `{env:NAME}`, and `${NAME}` is plain text. */
  variables?: 'braces';
  /** Why it can't count, whatever it says. */
  fault?: string;
  /** A program, for a Project that is not trusted. It is part of the entry, so that a change of trust restarts it. */
  awaitsTrust?: boolean;
}

/** Other agents' servers, under the user's, under a Project's agreed `.mcp.json`, under its agreed config, under a Session's own. By name. */
export function declaredServers(
  { environment, paths }: HostCore,
  project: Project | undefined,
  own: Json,
  imported: Declared[],
): Declared[] {
  const layers = [imported, layer(environment.file.current().mcpServers, 'user', paths.configFile)];
  const isTrusted = project && environment.isTrusted(project);
  if (project) {
    for (const name of [serversPart, configPart] as const)
      layers.push(partLayer(join(projectDirOf(project), name), environment.trust.inForce(project, name)));
  }
  const all = new Map<string, Declared>();
  for (const it of [...layers.flat(), ...layer(own, 'session')]) {
    // An entry replaces the one below whole, or one server's headers would go to another's address.
    const below = all.get(it.name);
    const isSwitch =
      it.source === 'project' && isRecord(it.entry) && /^(dis|en)abled$/.test(Object.keys(it.entry).join());
    const entry = { ...Object(below?.entry), disabled: undefined, enabled: undefined, ...Object(it.entry) };
    all.set(it.name, below && isSwitch ? { ...below, entry } : it);
  }
  const fault = `There are more than ${limits.mcpServers} servers. Remove some.`;
  return [...all.values()]
    .map((it) => (project && !isTrusted && 'command' in Object(it.entry) ? { ...it, awaitsTrust: true } : it))
    .map((it, index) => (index < limits.mcpServers ? it : { ...it, fault }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The servers of a Project's `.mcp.json` that count, and those that wait for the person's agreement. */
export function sharedFindings({ environment: { trust } }: HostCore, project: Project): Finding[] {
  const path = join(projectDirOf(project), serversPart);
  const [agreed, now] = [trust.inForce(project, serversPart), trust.onDisk(project, serversPart)];
  const findings = (part: Part | undefined, why?: string): Finding[] =>
    partLayer(path, part).map(({ name, entry, fault }) => {
      if (fault) return { path, subject: 'its servers', why: why ?? 'The file is broken.' };
      const isOff = Object(entry).disabled === true || Object(entry).enabled === false;
      return { path, subject: `the MCP server ${name}`, why: isOff ? 'It is turned off.' : why };
    });
  const waiting = now?.digest === agreed?.digest ? undefined : now;
  return [
    ...findings(agreed),
    ...findings(waiting, 'You have not agreed to this version. Run `troupe trust`.'),
  ];
}

function layer(servers: Json, source: Declared['source'], file?: string): Declared[] {
  return Object.entries(servers).map(([name, entry]) => ({ name, source, file, entry }));
}

/** A broken file shows as one broken server. */
function partLayer(file: string, part: Part | undefined): Declared[] {
  if (part?.fault) return [{ name: file, source: 'project', file, entry: {}, fault: part.fault.message }];
  return layer(Object(part?.value).mcpServers ?? {}, 'project', file);
}
