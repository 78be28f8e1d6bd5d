// Where named agents are defined, and which definition counts for each name.
import { basename, dirname, join, resolve } from 'node:path';
import type { AgentDefinition } from '../../../contract/agent.ts';
import { messageOf } from '../../../contract/errors.ts';
import { isRecord } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import { mayExist } from '../../../system/stat.ts';
import type { Finding } from '../moving-in/finding.ts';
import { type ConfigFound, type ConfigPlace, openCodeFiles } from '../moving-in/opencode.ts';
import { claudeFolderOf } from '../moving-in/settings.ts';
import { byName, FileCache, leadsNowhere, readEntries, readPromptText } from '../prompts/file-cache.ts';
import { admitter, type PromptFolders } from '../prompts/folders.ts';
import { type AgentFields, fieldsOf, keyOf, readAgentFile } from './agent-file.ts';
import { define, explore, type Origin, textIn } from './define.ts';

/** A folder of agents' files, or a config of OpenCode's that has some. */
export interface AgentSource {
  path: string;
  product: 'troupe' | 'claude' | 'opencode';
  level: 'project' | 'user';
  config?: ConfigFound['value'];
}

export interface AgentsFound {
  agents: (AgentDefinition & { source: 'project' | 'user' | 'builtin' })[];
  /** `broken` is the name, in lower case, of an agent that was left out whole. */
  findings: (Finding & { isOwn?: boolean; broken?: string })[];
}

/** What one file, or one entry of a config, says. */
interface Layer {
  name: string;
  path: string;
  source: AgentSource;
  fields: AgentFields | Error;
}

const validName = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.:/-]{0,63}$/u;

export const builtInAgents: AgentsFound = {
  agents: [
    {
      ...define([explore], { name: 'explore', isTrusted: true, skillText: () => undefined }, () => {}),
      source: 'builtin',
    },
  ],
  findings: [],
};

/** Those that are there, the Project's first. It takes only stats where there are none. */
export function agentSources(place: ConfigPlace & { projectDir: string }): AgentSource[] {
  const { projectDir, homeDir, hostEnv } = place;
  const configHome = hostEnv.XDG_CONFIG_HOME || (hostEnv.HOME && join(hostEnv.HOME, '.config'));
  const under = (
    level: AgentSource['level'],
    product: AgentSource['product'],
    folder?: string,
  ): AgentSource[] =>
    (folder && mayExist(folder) ? (product === 'opencode' ? ['agents', 'agent'] : ['agents']) : [])
      .map((name) => ({ path: `${folder}/${name}`, product, level }))
      .filter(({ path }) => mayExist(path));
  const configs = openCodeFiles(place)
    .filter(({ value }) => value.agent !== undefined)
    .map(
      ({ path, isUsers, value }): AgentSource => ({
        path,
        product: 'opencode',
        level: isUsers ? 'user' : 'project',
        config: value,
      }),
    )
    .reverse();
  const own = [
    ...under('user', 'troupe', homeDir),
    ...under('user', 'claude', claudeFolderOf(hostEnv)),
    ...under('user', 'opencode', configHome && join(configHome, 'opencode')),
  ];
  // A Project that is the user's home folder has none of its own.
  const ofProject = (['troupe', 'claude', 'opencode'] as const)
    .flatMap((product) => under('project', product, join(projectDir, `.${product}`)))
    .filter(({ path }) => !own.some((it) => it.path === path));
  const at = (level: AgentSource['level']): AgentSource[] => configs.filter((it) => it.level === level);
  return [...ofProject, ...at('project'), ...own, ...at('user')];
}

/** The agents as they are on disk now. A broken one spoils no other. */
export class AgentLibrary {
  readonly #folders = new FileCache(readEntries);
  readonly #files = new FileCache(readAgentFile);
  readonly #texts = new FileCache(readPromptText);

  read(sources: AgentSource[], where: PromptFolders, skillText: Origin['skillText']): AgentsFound {
    const found: AgentsFound = { agents: [], findings: [] };
    const note = (
      { path, source }: Pick<Layer, 'path' | 'source'>,
      subject: string,
      why?: string,
      broken?: string,
    ): void => void found.findings.push({ path, subject, why, broken, isOwn: source.product === 'troupe' });
    const isTrusted = ({ source }: Layer): boolean => source.level === 'user' || where.isTrusted;

    const named = new Map<string, Layer[]>([['explore', []]]);
    for (const source of sources) {
      const layers = source.config ? this.#entries(source, where) : this.#filesIn(source, where);
      for (const layer of layers)
        named.set(layer.name.toLowerCase(), [...(named.get(layer.name.toLowerCase()) ?? []), layer]);
    }

    for (const [key, all] of named) {
      // Whoever starts their own agent, or `explore`, must not get a stranger's.
      const isKept = key === 'explore' || all.some(isTrusted);
      const [first, ...others] = all.filter((it) => !isKept || isTrusted(it));
      // OpenCode merges all that it finds for one name.
      const merged =
        first?.source.product === 'opencode' ? others.filter((it) => it.source.product === 'opencode') : [];
      const used = first ? [...merged.reverse(), first] : [];
      for (const it of all.filter((layer) => !used.includes(layer))) {
        const why =
          isKept && !isTrusted(it)
            ? 'It would replace another. Run `troupe trust`.'
            : `${first?.path} has that name too.`;
        note(it, `the agent ${it.name}`, why);
      }
      if (!first) {
        found.agents.push(...builtInAgents.agents);
        continue;
      }

      const subject = `the agent ${first.name}`;
      const broken = used.find(({ fields }) => fields instanceof Error);
      try {
        const layers = used.map(({ fields }) => {
          if (fields instanceof Error) throw fields;
          return fields;
        });
        // A config that only gives `explore` a model leaves it the same agent.
        if (key === 'explore' && !textIn(layers, 'prompt')) layers.unshift(explore);
        if (/^(true|yes)$/i.test(textIn(layers, 'disable'))) continue;
        const mode =
          textIn(layers, 'mode') || (first.source.product === 'opencode' && isOpenCodesOwn(key) && 'primary');
        if (mode === 'primary') throw new Error('It is a primary agent, and Troupe reads only subagents.');
        if (!validName.test(first.name))
          throw new Error('Give it a name of up to 64 letters, digits and hyphens.');
        const origin = { name: first.name, path: first.path, isTrusted: used.every(isTrusted), skillText };
        const definition = define(layers, origin, (what, why) =>
          note(first, `${what} of ${first.name}`, why),
        );
        found.agents.push({ ...definition, source: first.source.level });
        note(first, subject);
      } catch (error) {
        note(broken ?? first, subject, messageOf(error), key);
      }
    }
    found.agents.sort(byName);
    return found;
  }

  #filesIn(source: AgentSource, where: PromptFolders): Layer[] {
    const admit = admitter(source.level, where);
    const layers: Layer[] = [];
    let room: number = limits.agentFiles;
    const visit = (path: string, names: string[]): void => {
      // OpenCode's name for an agent has its folders.
      let name = wordOf((source.product === 'opencode' && names.join('/')) || basename(path)).replace(
        /\.md$/i,
        '',
      );
      try {
        if (/\.md$/i.test(path)) {
          const fields = this.#files.get(path, admit) ?? leadsNowhere();
          name = wordOf(textIn([fields], 'name')) || name;
          layers.push({ name, path, source, fields });
        } else if (names.length < limits.promptFolderDepth) {
          for (const entry of this.#folders.get(path, admit) ?? leadsNowhere()) {
            if (/^readme\.md$/i.test(entry.name) || (entry.isFile() && !/\.md$/i.test(entry.name))) continue;
            if (room-- > 0) visit(`${path}/${entry.name}`, [...names, entry.name]);
          }
        }
      } catch (error) {
        layers.push({ name, path, source, fields: new Error(messageOf(error)) });
      }
    };
    visit(source.path, []);
    const tooMany = `The folder has over ${limits.agentFiles} entries (agentFiles). The rest are left out.`;
    return room < 0
      ? [...layers, { name: '*', path: source.path, source, fields: new Error(tooMany) }]
      : layers;
  }

  #entries(source: AgentSource, where: PromptFolders): Layer[] {
    const { path, config } = source;
    const entries = isRecord(config?.agent) ? Object.entries(config.agent) : [['*', undefined] as const];
    const included = (_: string, file: string): string => {
      const named = resolve(
        dirname(path),
        file.replace(/^~(?=\/)/, () => where.userDir ?? '~'),
      );
      try {
        const text = this.#texts.get(named, (real) => {
          admitter(source.level, where)(real);
          if (where.isGuarded?.(real)) throw new Error('A rule guards it.');
        });
        if (text === undefined) throw new Error('It is not there.');
        return text;
      } catch (error) {
        throw new Error(`Its prompt takes in ${named}. ${messageOf(error)}`);
      }
    };
    return entries.map(([name, entry], at): Layer => {
      try {
        if (at >= limits.agentFiles)
          throw new Error(`The file has over ${limits.agentFiles} agents (agentFiles).`);
        if (!isRecord(entry)) throw new Error('Write each agent as an object, under its name.');
        let room: number = limits.agentPromptLength;
        const filled = Object.entries(entry).map(([key, value]): [string, unknown] => {
          if (keyOf(key) !== 'prompt' || typeof value !== 'string') return [key, value];
          const text = value.replace(/\{file:([^{}]+)\}/g, (whole, file: string) => {
            // Past its room the prompt is refused, so no more need be read.
            const part = room < 0 ? '' : included(whole, file);
            room -= part.length;
            return part;
          });
          return [key, text];
        });
        return { name: wordOf(name), path, source, fields: fieldsOf(filled) };
      } catch (error) {
        return { name: wordOf(name), path, source, fields: new Error(messageOf(error)) };
      }
    });
  }
}

function isOpenCodesOwn(name: string): boolean {
  return /^(build|plan|title|summary|compaction)$/.test(name);
}

function wordOf(name: string): string {
  return name.trim().replace(/\s+/g, '-');
}
