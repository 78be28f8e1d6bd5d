import { join, relative } from 'node:path';
import type { Environment } from '../../../actors/services.ts';
import type { Env } from '../../../contract/common.ts';
import type { Expansion } from '../../../contract/entry.ts';
import { TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result } from '../../../contract/methods/table.ts';
import type { CommandSummary, FileIssue } from '../../../contract/prompt.ts';
import type { Project } from '../../../contract/session.ts';
import { head, redact } from '../../../contract/text.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { type Survey, survey } from '../../../system/stat.ts';
import {
  type Contribution,
  type LocalInstructions,
  mayUse,
  type RunFacts,
} from '../../../tools/contribution.ts';
import { unsearched } from '../../../tools/policy/by-rules.ts';
import { type Denied, deniedBy, pathMatcher } from '../../../tools/secrets/deny-read.ts';
import { isInStore } from '../../../tools/secrets/stores.ts';
import type { Allowance, Tool } from '../../../tools/tool.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';
import type { Hooks } from '../hooks/hooks.ts';
import type { Finding } from '../moving-in/finding.ts';
import { learnedSkillsDir } from '../profile-folders.ts';
import { type Call, expand } from './expand.ts';
import { byName } from './file-cache.ts';
import { findingsOf } from './findings.ts';
import type { PromptFolders } from './folders.ts';
import { init } from './init.ts';
import { InstructionFiles, type Instructions, quoted, type Reading } from './instructions.ts';
import type { Library, Prompt } from './library.ts';
import { type CommandHandler, leanReview, review } from './reviews.ts';
import { allowedToolsOf, findPrompt, grantsOf, skillList, skillTool } from './skill-tool.ts';

interface FromFile {
  expand(env: Env | undefined, sessionId?: string): Expansion;
  grants: Allowance[];
}

/** A skill or command with its arguments: a file that expands at once, or a handler that has to run. */
export type Invocation =
  FromFile | { run(caller: { sessionId: string; owner: string; env: Env | undefined }): Promise<string> };

/** What the files give a Run: two sections of its prompt, and the `skill` tool. */
interface OnDisk {
  isTrusted: boolean;
  denyRead: string;
  where: PromptFolders;
  standing: Reading;
  instructions: string | undefined;
  skills: string | undefined;
  tools: Tool[];
  issues: FileIssue[];
}

/** AGENTS.md, skills and commands. */
export class Prompts implements Feature {
  readonly #library: Library;
  readonly #instructions = new InstructionFiles();
  /** By a loaded Session's own copy of its Project, so that each goes with its Session. */
  readonly #surveys = new WeakMap<Project, Survey<OnDisk>>();
  /** What `denyRead` and `Read` rules covered when last asked, by the id of each Project that has any. */
  readonly #denied = new Map<string, Denied & { isGuarded(real: string): boolean }>();
  /** What each loaded Session was last told of broken files, so that it is not told at every Run. */
  readonly #told = new WeakMap<object, string>();

  constructor(
    private readonly host: HostCore,
    private readonly hooks: Hooks,
    private readonly mcp: {
      commands(project: Project): Promise<CommandSummary[]>;
      command(project: Project, name: string, args: string): Invocation | undefined;
    },
  ) {
    this.#library = host.environment.trust.library;
  }

  async contribute(run: RunFacts): Promise<Contribution> {
    // A Session's own environment has its Project's config read already.
    const known = this.host.sessions.find(run.sessionId)?.services.environment;
    const patterns = await this.#learnDenied(run.project, known);
    const onDisk = this.#onDisk(run, patterns);
    const { instructions, skills, tools, issues } = onDisk;
    this.#report(run, issues);
    const prompt = [instructions, mayUse(run, 'skill') && skills].filter(Boolean).join('\n\n');
    const clean = (text: string): string => this.#clean(text, run.project, run.env, known);
    return {
      prompt: prompt && clean(prompt),
      tools: () => tools,
      instructionsFor: (paths) => this.#around(paths, onDisk).map((it) => ({ ...it, text: clean(it.text) })),
    };
  }

  async findings(project: Project): Promise<Finding[]> {
    await this.#learnDenied(project);
    const where = this.#promptFolders(project);
    const prompts = [...this.#library.skills(where).items, ...this.#library.commands(where).items];
    return [...this.#instructions.standing(where).findings, ...findingsOf(prompts, where)];
  }

  instructions(project: Project): Reading {
    return this.#instructions.standing(this.#promptFolders(project));
  }

  /** The skills and commands that declare shell hooks. */
  withHooks(project: Project): Prompt[] {
    const where = this.#promptFolders(project);
    const all = [...this.#library.skills(where).items, ...this.#library.commands(where).items];
    return all.filter(({ file }) => file.hooks !== undefined);
  }

  /** For another feature's files, which obey the same rules on links and secrets. */
  async foldersOf(project: Project, environment?: Environment): Promise<PromptFolders> {
    await this.#learnDenied(project, environment);
    return this.#promptFolders(project);
  }

  listSkills(project: Project): Result<'catalog.skills'> {
    const where = this.#promptFolders(project);
    const { items, issues } = this.#library.skills(where);
    const skills = items.map((it) => {
      const { userInvocable, modelInvocable } = it.file;
      return { ...summaryOf(it, where), source: it.source, userInvocable, modelInvocable };
    });
    return { skills, issues: issues.map(({ path, message }) => ({ path, message })) };
  }

  async listCommands(project: Project): Promise<Result<'catalog.commands'>> {
    const where = this.#promptFolders(project);
    const { items, issues } = this.#library.commands(where);
    const commands = items.map(
      (it): CommandSummary => ({
        ...summaryOf(it, where),
        source: it.source === 'project' ? 'project' : 'user',
      }),
    );
    const skills = this.#library.skills(where).items.filter(({ file }) => file.userInvocable);
    for (const { run: _, ...handler } of await this.#handlers(project)) {
      if (findPrompt<{ name: string }>([...commands, ...skills], handler.name)) continue;
      commands.push({ ...handler, allowedTools: [], source: handler.path ? 'extension' : 'builtin' });
    }
    commands.push(...(await this.mcp.commands(project)));
    return {
      commands: commands.sort(byName),
      issues: issues.map(({ path, message }) => ({ path, message })),
    };
  }

  /** What a line such as `/name args` calls. An unknown word calls nothing, and one whose file is broken throws. */
  async named(project: Project, line: string): Promise<Invocation | undefined> {
    const call = this.host.environment.expandsCommands ? parseLine(line) : undefined;
    return call && this.#find(project, ...call);
  }

  async require(project: Project, name: string, args: string): Promise<Invocation> {
    const found = await this.#find(project, name, args.trim());
    if (found) return found;
    const message = `There is no command or skill named "${name}". catalog.commands and catalog.skills list them.`;
    throw new TroupeError('not_found', message, { name });
  }

  invoke(handler: CommandHandler, project: Project, args: string): Invocation {
    const context = { host: this.host, project, instructions: () => this.instructions(project) };
    return {
      run: async ({ sessionId, owner, env }) =>
        this.#clean(await handler.run(args.trim(), { ...context, sessionId, owner }), project, env),
    };
  }

  expandAgain(
    project: Project,
    line: string,
    env: Env | undefined,
    sessionId: string,
  ): (Expansion & { grants: Allowance[] }) | undefined {
    try {
      const call = parseLine(line);
      const found = call && this.#findFile(project, ...call);
      return found && { ...found.expand(env, sessionId), grants: found.grants };
    } catch {
      // The Input was accepted with a text, which stands.
      return undefined;
    }
  }

  /** Gives the patterns, which say whether anything has changed. */
  async #learnDenied(
    project: Project,
    environment: Environment = this.host.environment.of(project),
  ): Promise<string> {
    const { denyRead } = environment.lastGoodConfig();
    const guarded = unsearched(environment.toolRules());
    const patterns = [...denyRead, ...guarded].join('\n');
    const place = { workDir: project.workDir, hostEnv: environment.hostEnv, denyRead };
    if (!patterns) this.#denied.delete(project.projectId);
    else {
      const isGuarded = await pathMatcher(guarded, place);
      this.#denied.set(project.projectId, { ...(await deniedBy(place)), isGuarded });
    }
    return patterns;
  }

  #around(paths: string[], { where, standing }: OnDisk): LocalInstructions[] {
    return this.#instructions.around(paths, where, standing).flatMap(({ items, issues }) => [
      // The model has just read or written such a file itself.
      ...items
        .filter(({ path }) => !paths.includes(path))
        .map((it) => ({ name: relative(where.workDir, it.path), text: quoted([it]) })),
      ...issues.map((issue) => ({ text: describeIssue(issue) })),
    ]);
  }

  #onDisk({ project, isTrusted }: RunFacts, denyRead: string): OnDisk {
    const last = this.#surveys.get(project);
    const isSame = last?.value.isTrusted === isTrusted && last.value.denyRead === denyRead;
    // What went wrong, such as too many open files, may pass with no change to any file.
    if (isSame && last.value.issues.length === 0 && last.holds()) return last.value;
    const next = survey((): OnDisk => {
      const where = this.#promptFolders(project, isTrusted);
      const [instructions, skills] = [this.#instructions.standing(where), this.#library.skills(where)];
      return {
        isTrusted,
        denyRead,
        where,
        standing: instructions,
        instructions: instructionsSection(instructions.items),
        skills: skillList(skills.items),
        tools: skills.items.length > 0 ? [skillTool(skills.items, where)] : [],
        issues: [...instructions.issues, ...skills.issues],
      };
    });
    this.#surveys.set(project, next);
    return next.value;
  }

  async #find(project: Project, name: string, args: string): Promise<Invocation | undefined> {
    await this.#learnDenied(project);
    const fromFile = this.#findFile(project, name, args);
    if (fromFile) return fromFile;
    const handler = findPrompt(await this.#handlers(project), name);
    return handler ? this.invoke(handler, project, args) : this.mcp.command(project, name, args);
  }

  #findFile(project: Project, name: string, args: string): FromFile | undefined {
    const where = this.#promptFolders(project);
    const expanding = (prompt: Prompt, kind: Call['kind']): FromFile => ({
      expand: (env, sessionId) => {
        const { text, inserts, runWith } = expand(prompt, { kind, args, where, sessionId });
        const clean = (raw: string): string => this.#clean(raw, project, env);
        return {
          text: clean(text),
          inserts: inserts?.map((it) => ('path' in it ? it : { ...it, command: clean(it.command) })),
          runWith,
        };
      },
      grants: grantsOf(prompt, kind, where),
    });
    const commands = this.#library.commands(where);
    // Codex calls its prompts `/prompts:name`.
    const command =
      findPrompt(commands.items, name) ?? findPrompt(commands.items, name.replace(/^prompts:/, ''));
    if (command) return expanding(command, 'command');
    const skills = this.#library.skills(where);
    const skill = findPrompt(skills.items, name);
    if (skill?.file.userInvocable) return expanding(skill, 'skill');
    const broken = findPrompt([...commands.issues, ...skills.issues], name);
    if (broken) throw new TroupeError('invalid_params', describeIssue(broken), { file: broken.path });
    return undefined;
  }

  async #handlers(project: Project): Promise<CommandHandler[]> {
    const ofModules = (await this.hooks.commands(project)).map(
      ({ name, description, path, run }): CommandHandler => ({
        name,
        description,
        path,
        run,
      }),
    );
    return [...ofModules, init, review, leanReview];
  }

  #promptFolders(project: Project, isTrusted = this.host.environment.isTrusted(project)): PromptFolders {
    const { paths, services, environment } = this.host;
    const { homeDir } = services;
    const learnedDir = learnedSkillsDir(join(homeDir, 'profiles', paths.profile), project.projectId);
    return {
      workDir: project.workDir,
      projectDir: projectDirOf(project),
      isTrusted,
      agreedTools: (path, listed) => environment.trust.allowedTools(project, path, listed),
      homeDir,
      learnedDir,
      userDir: environment.hostEnv.HOME,
      hostEnv: environment.hostEnv,
      isGuarded: (real) => this.#denied.get(project.projectId)?.isGuarded(real) ?? false,
      isHidden: (real) =>
        isInStore(real, project.workDir, environment.hostEnv) ||
        (this.#denied.get(project.projectId)?.covers(real) ?? false),
    };
  }

  #clean(
    text: string,
    project: Project,
    env: Env | undefined,
    environment: Environment = this.host.environment.of(project),
  ): string {
    return redact(text, environment.secrets(env).values).toWellFormed();
  }

  #report({ sessionId, runId }: RunFacts, issues: FileIssue[]): void {
    const session = this.host.sessions.find(sessionId);
    if (session?.run?.runId !== runId) return;
    const text = head(issues.map(describeIssue).join('\n'), limits.itemLength);
    if (text && text !== this.#told.get(session)) session.transcript.append({ type: 'notice', text, runId });
    this.#told.set(session, text);
  }
}

function parseLine(line: string): [name: string, args: string] | undefined {
  const [start, name] = /^\/([^\s/]+)(?:\s|$)/.exec(line) ?? [];
  return start && name ? [name, line.slice(start.length).trim()] : undefined;
}

function instructionsSection(files: Instructions[]): string | undefined {
  if (files.length === 0) return undefined;
  return `# Instructions
The user keeps these for every agent that works here. Follow them. Where two disagree the later wins, and what the user says in the conversation wins over all.

${quoted(files)}`;
}

function summaryOf(prompt: Prompt, where: PromptFolders): Omit<CommandSummary, 'source'> & { path: string } {
  const { name, description, path, file } = prompt;
  return {
    name,
    description,
    path,
    argumentHint: file.argumentHint,
    allowedTools: allowedToolsOf(prompt, where),
  };
}

function describeIssue({ path, message }: FileIssue): string {
  return `${path} was left out. ${message}`;
}
