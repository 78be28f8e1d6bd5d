import { join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import type { CommandSummary, FileIssue } from '../../contract/prompt.ts';
import type { Project } from '../../contract/session.ts';
import { head, redact } from '../../contract/text.ts';
import { learnedSkillsDir } from '../../extensions/places.ts';
import { byName } from '../../extensions/prompts/file-cache.ts';
import { type Found, type Instructions, Library, type Prompt } from '../../extensions/prompts/library.ts';
import { commandText, skillText } from '../../extensions/prompts/prompt-file.ts';
import type { Whereabouts } from '../../extensions/prompts/shelves.ts';
import { findPrompt, grantsOf, skillList, skillTool } from '../../extensions/prompts/skill-tool.ts';
import type { Contribution, RunFacts } from '../../tools/contribution.ts';
import type { Allowance } from '../../tools/tool.ts';
import type { HostCore } from '../core.ts';
import type { Feature } from './feature.ts';
import { type CommandHandler, leanReview, quoted, review } from './reviews.ts';

/** A skill or command with its arguments: a file that expands at once, or a handler that has to run. */
export type Invocation =
  | { expand(env: Env | undefined): string; grants: Allowance[] }
  | { run(caller: { sessionId: string; env: Env | undefined }): Promise<string> };

const builtins = [review, leanReview];

/** AGENTS.md, skills and commands. */
export class Prompts implements Feature {
  readonly #library = new Library();
  /** What each loaded Session was last told of broken files, so that it is not told at every Run. */
  readonly #told = new WeakMap<object, string>();

  constructor(private readonly host: HostCore) {}

  contribute(run: RunFacts): Contribution {
    const where = this.#whereabouts(run.project, run.isTrusted);
    const [instructions, skills] = [this.#library.instructions(where), this.#library.skills(where)];
    this.#report(run, [...instructions.issues, ...skills.issues]);
    const prompt = [instructionsSection(instructions.items), skillList(skills.items)]
      .filter(Boolean)
      .join('\n\n');
    const tools = skills.items.length > 0 ? [skillTool(skills.items, where)] : [];
    return { prompt: prompt && this.#clean(prompt, run.project, run.env), tools: () => tools };
  }

  instructions(project: Project): Found<Instructions> {
    return this.#library.instructions(this.#whereabouts(project));
  }

  listSkills(project: Project): Result<'catalog.skills'> {
    const { items, issues } = this.#library.skills(this.#whereabouts(project));
    const skills = items.map((it) => {
      const { userInvocable, modelInvocable } = it.file;
      return { ...summaryOf(it), source: it.source, userInvocable, modelInvocable };
    });
    return { skills, issues: issues.map(({ path, message }) => ({ path, message })) };
  }

  listCommands(project: Project): Result<'catalog.commands'> {
    const { items, issues } = this.#library.commands(this.#whereabouts(project));
    const commands = items.map(
      (it): CommandSummary => ({ ...summaryOf(it), source: it.source === 'project' ? 'project' : 'user' }),
    );
    for (const { name, description, argumentHint } of builtins) {
      if (!findPrompt(commands, name))
        commands.push({ name, description, argumentHint, allowedTools: [], source: 'builtin' });
    }
    return {
      commands: commands.sort(byName),
      issues: issues.map(({ path, message }) => ({ path, message })),
    };
  }

  /** What a line such as `/name args` calls. An unknown word calls nothing, and one whose file is broken throws. */
  named(project: Project, line: string): Invocation | undefined {
    const [start, name] = /^\/([^\s/]+)(?:\s|$)/.exec(line) ?? [];
    return start && name ? this.#find(project, name, line.slice(start.length).trim()) : undefined;
  }

  require(project: Project, name: string, args: string): Invocation {
    const found = this.#find(project, name, args.trim());
    if (found) return found;
    const message = `There is no command or skill named "${name}". catalog.commands and catalog.skills list them.`;
    throw new TroupeError('not_found', message, { name });
  }

  invoke(handler: CommandHandler, project: Project, args: string): Invocation {
    return {
      run: async ({ sessionId, env }) =>
        this.#clean(await handler.run(args.trim(), { host: this.host, project, sessionId }), project, env),
    };
  }

  expandAgain(
    project: Project,
    line: string,
    env: Env | undefined,
  ): { text: string; grants: Allowance[] } | undefined {
    try {
      const found = this.named(project, line);
      return found && 'expand' in found ? { text: found.expand(env), grants: found.grants } : undefined;
    } catch {
      // The Input was accepted with a text, which stands.
      return undefined;
    }
  }

  #find(project: Project, name: string, args: string): Invocation | undefined {
    const where = this.#whereabouts(project);
    const expanding = (text: string, grants: Allowance[]): Invocation => ({
      expand: (env) => this.#clean(text, project, env),
      grants,
    });
    const commands = this.#library.commands(where);
    const command = findPrompt(commands.items, name);
    if (command) return expanding(commandText(command.file, args), grantsOf(command, 'command', where));
    const skills = this.#library.skills(where);
    const skill = findPrompt(skills.items, name);
    if (skill?.file.userInvocable) {
      return expanding(skillText(skill.file, skill.name, args), grantsOf(skill, 'skill', where));
    }
    const broken = findPrompt([...commands.issues, ...skills.issues], name);
    if (broken) throw new TroupeError('invalid_params', describeIssue(broken), { file: broken.path });
    const builtin = findPrompt(builtins, name);
    return builtin && this.invoke(builtin, project, args);
  }

  #whereabouts(project: Project, isTrusted = this.host.environment.isTrusted(project)): Whereabouts {
    const { paths, services, environment } = this.host;
    const { homeDir } = services;
    const learnedDir = learnedSkillsDir(join(homeDir, 'profiles', paths.profile), project.projectId);
    return { workDir: project.workDir, isTrusted, homeDir, learnedDir, userDir: environment.hostEnv.HOME };
  }

  #clean(text: string, project: Project, env: Env | undefined): string {
    return redact(text, this.host.environment.of(project).secrets(env).values).toWellFormed();
  }

  #report({ sessionId, runId }: RunFacts, issues: FileIssue[]): void {
    const session = this.host.sessions.find(sessionId);
    if (session?.run?.runId !== runId) return;
    const text = head(issues.map(describeIssue).join('\n'), limits.itemLength);
    if (text && text !== this.#told.get(session)) session.transcript.append({ type: 'notice', text, runId });
    this.#told.set(session, text);
  }
}

function instructionsSection(files: Instructions[]): string | undefined {
  if (files.length === 0) return undefined;
  return `# Instructions
The user keeps these for every agent that works here. Follow them. Where two disagree the later wins, and what the user says in the conversation wins over all.

${quoted(files)}`;
}

function summaryOf({
  name,
  description,
  path,
  isTrusted,
  file,
}: Prompt): Omit<CommandSummary, 'source'> & { path: string } {
  return {
    name,
    description,
    path,
    argumentHint: file.argumentHint,
    allowedTools: isTrusted ? file.allowedTools : [],
  };
}

function describeIssue({ path, message }: FileIssue): string {
  return `${path} was left out. ${message}`;
}
