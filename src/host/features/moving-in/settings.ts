// Claude Code's settings, and OpenCode's permissions, that are in force for one Project.
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../../contract/common.ts';
import { valueAt } from '../../../contract/config.ts';
import { messageOf } from '../../../contract/errors.ts';
import { forgetStats, mayExist, type Survey, statNow, survey } from '../../../system/stat.ts';
import {
  noToolRules,
  readToolRule,
  type ToolRule,
  type ToolRules,
  toolNamed,
} from '../../../tools/policy/tool-rules.ts';
import { holdsHome } from '../../../tools/secrets/homes.ts';
import { realOf, textOf } from '../trust/parts.ts';
import type { Finding } from './finding.ts';
import { openCodeFiles, openCodePaths } from './opencode.ts';
import { openCodeRules, openCodeServersIn } from './opencode-rules.ts';
import {
  type ClaudeSettings,
  isClaudesOwn,
  needingTrust,
  parseSettings,
  projectSettings,
} from './settings-file.ts';

export interface SettingsFile {
  path: string;
  /** Its path in the Project, unless it is the user's own. */
  part?: (typeof projectSettings)[number];
  /** What it says now, unless it is broken or gone. */
  value?: ClaudeSettings;
  fault?: string;
  /** It is OpenCode's, and `value` has its rules. */
  openCode?: { isUsers: boolean; leftOut?: [subject: string, why: string][] };
}

export interface SettingsInForce {
  rules: ToolRules;
  /** For commands and hooks. */
  env: Env;
  /** For the sandbox to hide, beside the config's `denyRead`. */
  denyRead: string[];
  /** Of each file, the lowest first, what needs trust and has it. */
  trusted: { path: string; isUsers: boolean; value: ClaudeSettings }[];
  findings: Finding[];
}

export const noSettings: SettingsInForce = {
  rules: noToolRules,
  env: {},
  denyRead: [],
  trusted: [],
  findings: [],
};

/** People deny these to save tokens, and a build or a test would fail without them. */
const neededByPrograms =
  /(^|\/)(node_modules|vendor|\.?venv|dist|build|out|target|coverage|\.next|\.nuxt|\.cache|__pycache__|\.git|logs?|tmp)[/*]*$|(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|lockb|log|map|pyc|snap|min\.(js|css))$/;
/** A pattern such as `*token*` would match in them too. */
const inDependencies = ['!**/node_modules/**', '!**/site-packages/**', '!**/vendor/**'];

export function claudeFolderOf({ CLAUDE_CONFIG_DIR, HOME }: Env): string | undefined {
  return CLAUDE_CONFIG_DIR || (HOME && join(HOME, '.claude'));
}

export class ProjectSettings {
  #files: Survey<SettingsFile[]> | undefined;
  #last: { from: unknown[]; inForce: SettingsInForce } | undefined;
  #commands = 0;
  /** Versions that changed while a command ran. Their rules stay, or `git stash` would be a way around one. */
  #replaced: SettingsFile[] = [];

  constructor(private readonly place: { projectDir: string; homeDir: string; hostEnv: Env }) {}

  /** `agreed` goes with `projectSettings`. While nothing has changed, this costs two stats and gives the same object. */
  inForce(agreed: unknown[]): SettingsInForce {
    const files = this.#onDisk();
    const from = [files, agreed[0], agreed[1]];
    if (!this.#last?.from.every((it, at) => it === from[at])) {
      const trustedOf = ({ part, value }: SettingsFile): ClaudeSettings | undefined =>
        part
          ? (agreed[projectSettings.indexOf(part)] as ClaudeSettings | undefined)
          : value && needingTrust(value);
      this.#last = { from, inForce: this.#combine(files, trustedOf) };
    }
    return this.#last.inForce;
  }

  /** Until what it gives is called, a change to the files may be a command's. */
  watch(): () => void {
    this.#onDisk();
    this.#commands++;
    return () => {
      forgetStats();
      this.#onDisk();
      this.#commands--;
    };
  }

  #onDisk(): SettingsFile[] {
    const last = this.#files;
    if (last?.holds()) return last.value;
    this.#files = survey(() => [...this.#read(), ...this.#readOpenCode()]);
    const before = last?.value ?? [];
    const changed = before.filter((it, at) => JSON.stringify(it) !== JSON.stringify(this.#files?.value[at]));
    if (last && changed.length === 0) this.#files.value = last.value;
    const earlier = this.#replaced.filter(
      ({ path }) => this.#commands > 0 || !changed.some((it) => it.path === path),
    );
    this.#replaced = [
      ...earlier,
      ...(this.#commands > 0 ? changed.filter((it) => it.part || it.openCode?.isUsers === false) : []),
    ];
    return this.#files.value;
  }

  #read(): SettingsFile[] {
    const { projectDir, hostEnv } = this.place;
    const folder = claudeFolderOf(hostEnv);
    const own = folder ? [{ path: join(folder, 'settings.json') }] : [];
    const ofProject = projectSettings
      .map((part) => ({ path: join(projectDir, part), part }))
      .filter(({ path }) => path !== own[0]?.path);
    return [...own, ...ofProject].map((file) => {
      try {
        // Most people have no such folder, and then one stat tells of both its files.
        return mayExist(dirname(file.path)) && mayExist(file.path)
          ? { ...file, value: parseSettings(file.path, textOf(file.path, this.place)) }
          : file;
      } catch (error) {
        return { ...file, fault: messageOf(error).replace(/\.?$/, '.') };
      }
    });
  }

  #readOpenCode(): SettingsFile[] {
    const found = openCodeFiles(this.place);
    const servers = found.flatMap(({ value }) => Object.keys(Object(openCodeServersIn(value))));
    return openCodePaths(this.place).map(({ path, isUsers }) => {
      const { value, fault } = found.find((it) => it.path === path) ?? {};
      try {
        const { permissions, leftOut } = openCodeRules(value ?? {}, servers);
        return { path, value: { permissions }, fault, openCode: { isUsers, leftOut } };
      } catch (error) {
        return { path, fault: `${path}: ${messageOf(error)}.`, openCode: { isUsers } };
      }
    });
  }

  #combine(
    files: SettingsFile[],
    trustedOf: (file: SettingsFile) => ClaudeSettings | undefined,
  ): SettingsInForce {
    const rules: ToolRules = structuredClone(noToolRules);
    const all: SettingsInForce = { rules, env: {}, denyRead: [], trusted: [], findings: [] };
    for (const file of files) {
      const { path, part, value, fault, openCode } = file;
      const note = (subject: string, why?: string): void => void all.findings.push({ path, subject, why });
      const add = (list: 'deny' | 'ask' | 'allow', texts: string[] = [], subject = ''): void => {
        const read = texts.filter((text) => addRule(text, list, path, all));
        if (read.length > 0)
          note(`${openCode ? 'permission, ' : 'permissions.'}${list} (${read.length}${subject})`);
      };
      if (fault) rules.broken.push(fault);
      if (fault) note('the whole file', `${fault} Until it is mended, every call asks.`);
      for (const list of ['deny', 'ask'] as const) {
        const now = value?.permissions?.[list] ?? [];
        const before = this.#replaced.flatMap(
          (it) => (it.path === path && it.value?.permissions?.[list]) || [],
        );
        add(list, now);
        add(
          list,
          [...new Set(before)].filter((it) => !now.includes(it)),
          ' that a command removed, until you save the file',
        );
      }

      for (const [subject, why] of openCode?.leftOut ?? []) note(subject, why);
      if (openCode) continue;

      const trusted = trustedOf(file) ?? {};
      all.trusted.push({ path, isUsers: !part, value: trusted });
      add('allow', trusted.permissions?.allow);
      for (const given of trusted.permissions?.additionalDirectories ?? []) {
        const folder = realOf(
          resolve(
            this.place.projectDir,
            given.replace(/^~(?=\/|$)/, () => this.place.hostEnv.HOME ?? '~'),
          ),
        );
        const why = whyNoFolder(folder, this.place.hostEnv);
        if (!why) rules.folders.push(folder);
        note(`the folder ${given}`, why);
      }
      for (const [name, it] of Object.entries(trusted.env ?? {})) all.env[name] = String(it);
      if (trusted.env) note(`env (${Object.keys(trusted.env).join(', ')})`);
      for (const [subject, why] of value ? leftOut(value, trusted) : []) note(subject, why);
    }
    all.denyRead = hiddenFromCommands(rules.deny);
    return all;
  }
}

/** Adds a rule to its list, and says whether it could. One that restricts and can't be read makes its whole tool ask. */
function addRule(
  text: string,
  list: 'deny' | 'ask' | 'allow',
  source: string,
  { rules, findings }: SettingsInForce,
): boolean {
  try {
    rules[list].push({ ...readToolRule(text, list), text, source });
    return true;
  } catch (error) {
    // Leaving an exception out only tightens.
    const tool = list !== 'allow' && !/\(\s*!/.test(text) && /[\w-]+/.exec(text)?.[0];
    if (tool) rules.ask.push({ kind: 'tool', pattern: toolNamed(tool), text, source });
    const why = messageOf(error) + (tool ? ` Until it is mended, each call of ${tool} asks.` : '');
    findings.push({ path: source, subject: `the ${list} rule ${text}`, why });
    return false;
  }
}

export function whyNoFolder(folder: string, hostEnv: Env): string | undefined {
  if (!statNow(folder)?.isDirectory()) return 'It is not a folder.';
  return holdsHome({ workDir: folder, hostEnv })
    ? 'It holds your whole home folder. Name one below it.'
    : undefined;
}

/** Each key that does not count, with why. */
function leftOut(value: ClaudeSettings, trusted: ClaudeSettings): [string, string][] {
  const { $schema: _, permissions = {}, env = {}, hooks: __, disableAllHooks: ___, ...others } = value;
  const wanted = needingTrust(value) ?? {};
  const waiting = [
    'permissions.allow',
    'permissions.additionalDirectories',
    'env',
    'hooks',
    'disableAllHooks',
  ].filter((key) => {
    const [now, agreed] = [wanted, trusted].map((it) => JSON.stringify(valueAt(it, key.split('.'))));
    return now !== undefined && now !== agreed;
  });
  const unknown = [
    ...Object.keys(others),
    ...Object.keys(permissions).flatMap((key) =>
      /^(deny|ask|allow|additionalDirectories)$/.test(key) ? [] : `permissions.${key}`,
    ),
  ];
  return [
    ...waiting.map((key): [string, string] => [
      key,
      'You have not agreed to this version. Run `troupe trust`.',
    ]),
    ...Object.keys(env)
      .filter(isClaudesOwn)
      .map((name): [string, string] => [`env.${name}`, 'It is for Claude Code itself.']),
    ...unknown.map((key): [string, string] => [
      key,
      ourKeys[key] ? `Set "${ourKeys[key]}" in Troupe's config.` : 'Troupe has no such setting.',
    ]),
  ];
}

const ourKeys: Record<string, string | undefined> = {
  model: 'model',
  effortLevel: 'effort',
  sandbox: 'sandbox',
  'permissions.defaultMode': 'permissionMode',
};

function hiddenFromCommands(deny: ToolRule[]): string[] {
  const patterns = deny
    .flatMap(({ kind, pattern }) => (kind === 'read' && pattern) || [])
    .map((it) => it.replace(/(?<=[^/.*~]\/)\*\*$/, ''));
  // Finding these would take a walk through the home folder, or the whole disk, before each command.
  const hidden = patterns.filter((it) => !neededByPrograms.test(it) && !/^[~/].*\*\*/.test(it));
  const wide = hidden.filter((it) => it.includes('**') || !/\/./.test(it));
  // One that names its place comes after the exceptions, and so holds there too.
  return wide.length > 0
    ? [...wide, ...inDependencies, ...hidden.filter((it) => !wide.includes(it))]
    : hidden;
}
