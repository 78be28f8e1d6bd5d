// Which of the servers that other agents' files name can be offered.
import { messageOf } from '../../../../contract/errors.ts';
import { hidden, hideInCode, hideSecrets } from '../../../config/hide.ts';
import type { Finding } from '../../moving-in/finding.ts';
import { isEnabled, readEntry } from '../entry.ts';
import type { FoundServer } from './found.ts';

const isNearer = { user: 0, project: 1, local: 2 };

/** One for each name, the nearest to the Project first. Every other is a finding. */
export function choose(
  all: FoundServer[],
  { isTrusted, ownNames }: { isTrusted: boolean; ownNames: string[] },
): { chosen: FoundServer[]; findings: Finding[] } {
  const counts = (it: FoundServer): boolean => isTrusted || it.level !== 'project';
  const last = new Map(all.filter(counts).map((it) => [`${it.agent}\n${it.name}`, it]));
  const chosen = new Map<string, FoundServer>();
  const findings: Finding[] = [];
  for (const it of all.toSorted((a, b) => isNearer[b.level] - isNearer[a.level])) {
    const { agent, name, file: path, entry } = it;
    const note = (subject: string, why: string): void => void findings.push({ path, subject, why });
    const whyNot = (): string | undefined => {
      if (!counts(it)) return 'This Project is not trusted. Run `troupe trust`.';
      if (ownNames.includes(name)) return "Troupe's own entry of that name is used.";
      const other = chosen.get(name) ?? last.get(`${agent}\n${name}`) ?? it;
      if (other !== it) return `The entry of that name in ${other.file} comes first.`;
      if (it.fault || !isEnabled(entry)) return it.fault ?? 'It is turned off.';
      try {
        for (const key of readEntry(entry).ignoredKeys) note(`${name}'s "${key}"`, 'Troupe ignores this.');
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    };
    const why = whyNot();
    if (why) note(subjectOf(name), why);
    else chosen.set(name, it);
  }
  return { chosen: [...chosen.values()], findings };
}

export function subjectOf(name: string): string {
  return `the MCP server ${name}`;
}

/** What would be started, without its secrets, and the variables and files of the user's that it would be given. */
export function shownOf(
  { entry, written = entry }: FoundServer,
  secrets: readonly string[],
): Record<string, unknown> {
  const gets = JSON.stringify(written).match(/\$\{(?:env:)?\w+|\{(?:env|file):[^}"]+/g) ?? [];
  const { it } = hideSecrets({ mcpServers: { it: written } }, secrets).mcpServers;
  // Hosted servers take a key as a part of their address's path, also where a program is given that address.
  const hideMore = (word: unknown): unknown =>
    typeof word === 'string'
      ? hideInCode(word, secrets).replace(/https?:\/\/[^/\s]+(\S*)/g, (url, path: string) =>
          url.replace(path, () => path.replace(/[\w=-]{24,}/g, hidden)),
        )
      : word;
  const more = { url: hideMore(it.url), args: Array.isArray(it.args) ? it.args.map(hideMore) : it.args };
  return {
    ...JSON.parse(JSON.stringify({ ...it, ...more })),
    ...(gets.length > 0 && { isGiven: [...new Set(gets)].map((start) => `${start}}`) }),
  };
}
