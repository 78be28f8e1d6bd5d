import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { McpOffer } from '../../../../contract/methods/mcp.ts';
import type { Project } from '../../../../contract/session.ts';
import { projectDirOf } from '../../../../contract/worktree.ts';
import { exists, type Survey, survey } from '../../../../system/stat.ts';
import type { HostCore } from '../../../core.ts';
import type { Finding } from '../../moving-in/finding.ts';
import { openCodeFiles, openCodePaths } from '../../moving-in/opencode.ts';
import { realOf } from '../../trust/parts.ts';
import { writeWhole } from '../../trust/record.ts';
import { type Declared, declaredServers } from '../declared.ts';
import type * as Choosing from './choose.ts';
import type { ClaudeFile } from './claude.ts';
import { type Found, type FoundServer, joined, variablesOf } from './found.ts';

/** The latest answer about each entry, by a digest of its place. So an earlier version can't be put back unasked. */
type Answers = Record<string, { content: string; isYes: boolean } | undefined>;

type Offer = FoundServer & Pick<McpOffer, 'id' | 'state'>;

/** The servers in other agents' files. One counts once a person has agreed to its entry as it is. */
export class ImportedServers {
  /** What each Project's files held at the last `look`, by its folder. */
  readonly #found = new Map<string | undefined, Survey<Found>>();
  #claude: Survey<Promise<ClaudeFile>> | undefined;
  #answers: Answers | undefined;
  /** Loaded with the first file that is found. */
  #choosing: typeof Choosing | undefined;

  constructor(private readonly host: HostCore) {}

  /** Call it before the others. While no file has changed, it costs a stat of each. */
  async look(project: Project | undefined): Promise<void> {
    const { hostEnv, readsOwnFiles } = this.host.environment;
    if (!readsOwnFiles) return;
    const projectDir = project && projectDirOf(project);
    const { HOME, CLAUDE_CONFIG_DIR, CODEX_HOME } = hostEnv;
    const there = (folder: string | undefined, name: string): string | undefined =>
      folder && exists(`${folder}/${name}`) ? join(folder, name) : undefined;
    if (this.#found.get(projectDir)?.holds()) return;
    const files = survey(() => ({
      claude: there(CLAUDE_CONFIG_DIR || HOME, '.claude.json'),
      ownCodex: there(CODEX_HOME || (HOME && `${HOME}/.codex`), 'config.toml'),
      codex: there(projectDir, '.codex/config.toml'),
      openCode: openCodePaths({ projectDir, hostEnv }).filter(({ path }) => exists(path))[0],
    }));
    const { claude, ownCodex, codex, openCode } = files.value;
    const all: Found[] = [];
    // OpenCode's entries may name further files.
    let named: Survey<Found[]> | undefined;
    if (claude || ownCodex || codex || openCode) this.#choosing ??= await import('./choose.ts');
    const place = { projectDir, hostEnv, homeDir: realOf(this.host.paths.homeDir) };
    if (claude) {
      const { claudeServers, readClaudeFile } = await import('./claude.ts');
      if (!this.#claude?.holds()) this.#claude = survey(() => readClaudeFile(claude));
      all.push(claudeServers(claude, await this.#claude.value, projectDir));
    }
    if (ownCodex || codex) {
      const { codexServers } = await import('./codex.ts');
      if (ownCodex) all.push(codexServers(ownCodex, 'user', place));
      if (codex && codex !== ownCodex) all.push(codexServers(codex, 'project', place));
    }
    if (openCode) {
      const { openCodeServers } = await import('./opencode.ts');
      named = survey(() => openCodeFiles(place).map((file) => openCodeServers(file, place)));
      all.push(...named.value);
    }
    this.#found.set(projectDir, {
      value: joined(all),
      holds: () => files.holds() && (named?.holds() ?? true),
    });
  }

  agreed(project: Project | undefined): Declared[] {
    return this.#judge(project)
      .offers.filter(({ state }) => state === 'accepted')
      .map((it) => ({
        name: it.name,
        source: 'imported',
        file: it.file,
        entry: it.entry,
        variables: variablesOf(it),
      }));
  }

  async offers(project: Project | undefined): Promise<McpOffer[]> {
    await this.look(project);
    return this.#judge(project).offers.map((it) => {
      const { id, name, agent, file, state } = it;
      const entry = this.#choosing?.shownOf(it, this.host.environment.knownSecrets()) ?? {};
      return { id, name, agent, file, state, entry };
    });
  }

  /** An id names an entry as it was shown, so an answer is about nothing that has changed since. */
  answer(ids: string[], isYes: boolean): void {
    const given = ids.map((id) => id.split('.')).map(([place, content]) => [place, { content, isYes }]);
    const answers = { ...this.#answered, ...Object.fromEntries(given) };
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    writeWhole(this.#file, JSON.stringify(answers));
    this.#answers = answers;
  }

  async findings(project: Project): Promise<Finding[]> {
    await this.look(project);
    const { offers, findings } = this.#judge(project);
    const whys = {
      accepted: undefined,
      waiting: 'You have not agreed to it. Run `troupe mcp accept`.',
      refused: 'You said no. `troupe mcp accept NAME` changes that.',
    };
    const ofOffers = offers.map(({ name, file, state }) => ({
      path: file,
      subject: this.#choosing?.subjectOf(name) ?? name,
      why: whys[state],
    }));
    return [...ofOffers, ...findings];
  }

  #judge(project: Project | undefined): { offers: Offer[]; findings: Finding[] } {
    const { environment } = this.host;
    const projectDir = project && projectDirOf(project);
    const found = this.#found.get(projectDir)?.value;
    if (!found?.servers.length || !this.#choosing) return { offers: [], findings: found?.findings ?? [] };
    const { chosen, findings } = this.#choosing.choose(found.servers, {
      isTrusted: !!project && environment.isTrusted(project),
      ownNames: declaredServers(this.host, project, {}, []).map(({ name }) => name),
    });
    const offers = chosen.map((it): Offer => {
      const place = environment.trust.seal([it.file, it.name, it.level === 'local' && projectDir]);
      const [content, answer] = [environment.trust.seal(it.entry), this.#answered[place]];
      const state = answer?.content !== content ? 'waiting' : answer.isYes ? 'accepted' : 'refused';
      return { ...it, id: `${place}.${content}`, state };
    });
    return { offers, findings: [...findings, ...found.findings] };
  }

  get #file(): string {
    return join(this.host.paths.profileDir, 'trust', 'servers.json');
  }

  get #answered(): Answers {
    try {
      this.#answers ??= Object(JSON.parse(readFileSync(this.#file, 'utf8')));
    } catch {
      // With no record, or a damaged one, the person is asked.
    }
    return this.#answers ?? {};
  }
}
