import type { Environment } from '../../../actors/services.ts';
import type { AgentDefinition } from '../../../contract/agent.ts';
import type { Env } from '../../../contract/common.ts';
import { TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result } from '../../../contract/methods/table.ts';
import type { Project } from '../../../contract/session.ts';
import { head, oneLine, redact } from '../../../contract/text.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { type Survey, survey } from '../../../system/stat.ts';
import { type Contribution, mayUse, type RunFacts } from '../../../tools/contribution.ts';
import { isAlwaysDenied } from '../../../tools/policy/by-rules.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';
import type { Finding } from '../moving-in/finding.ts';
import type { Prompt } from '../prompts/library.ts';
import type { Prompts } from '../prompts/prompts.ts';
import { findPrompt } from '../prompts/skill-tool.ts';
import {
  AgentLibrary,
  type AgentSource,
  type AgentsFound,
  agentSources,
  builtInAgents,
} from './agent-library.ts';

/** What Claude Code and OpenCode call an agent with nothing of its own. */
const plainAgent = /^general(-purpose)?$/i;

/** Agents that a file defines, each with its prompt, tools and model. */
export class NamedAgents implements Feature {
  readonly #library = new AgentLibrary();
  /** By a loaded Session's own copy of its Project, so that each goes with its Session. */
  readonly #sources = new WeakMap<Project, Survey<AgentSource[]>>();
  /** What each loaded Session was last told of Troupe's own files. Those of other agents are findings. */
  readonly #told = new WeakMap<object, string>();

  constructor(
    private readonly host: HostCore,
    private readonly prompts: Prompts,
  ) {}

  async contribute(run: RunFacts): Promise<Contribution | undefined> {
    if (!mayUse(run, 'agent_spawn')) return undefined;
    const session = this.host.sessions.find(run.sessionId);
    const { agents, findings } = await this.#read(run.project, run.env, session?.services.environment);
    const deny = session?.services.environment.toolRules().deny ?? [];
    const offered = agents.filter(({ name }) => !isAlwaysDenied('agent_spawn', deny, { agent: name }));
    const share = Math.ceil(limits.agentListLength / offered.length);
    const lines = offered.map(({ name, description }) => `- ${name}: ${oneLine(description, share)}`);
    const prompt =
      lines.length > 0 ? `# Agents\nFor agent_spawn's \`agent\`:\n${lines.join('\n')}` : undefined;
    if (session?.run?.runId !== run.runId) return { prompt };
    const faults = head(
      findings
        .filter(({ isOwn, why }) => isOwn && why)
        .map(describe)
        .join('\n'),
      limits.itemLength,
    );
    const isNew = faults !== this.#told.get(session);
    this.#told.set(session, faults);
    return { prompt, notice: isNew ? faults : undefined };
  }

  async findings(project: Project): Promise<Finding[]> {
    const { agents, findings } = await this.#read(project);
    const environment = this.host.environment.of(project);
    const ofOthers = findings.filter(({ isOwn }) => !isOwn);
    const ofModels = agents.flatMap(({ name, path, model, isTrusted }) => {
      if (!model || !path || !ofOthers.some((it) => it.path === path)) return [];
      const why = environment.modelInFile(model, environment.settingsOf({}), { isTrusted }).notice;
      return why ? { path, subject: `model of ${name}`, why } : [];
    });
    return [...ofOthers.map(({ path, subject, why }) => ({ path, subject, why })), ...ofModels];
  }

  async list(project: Project): Promise<Result<'catalog.agents'>> {
    const { agents, findings } = await this.#read(project);
    return {
      agents: agents.map(({ name, description, source, path, tools, model }) => ({
        name,
        description,
        source,
        path,
        tools,
        model,
      })),
      issues: findings.flatMap(({ path, subject, why }) =>
        why ? { path, message: `Left out: ${subject}. ${why}` } : [],
      ),
    };
  }

  /** `undefined` for a name that means a plain agent. Throws for one that is unknown, or whose file is broken. */
  async require(project: Project, name: string, env: Env | undefined): Promise<AgentDefinition | undefined> {
    const { agents, findings } = await this.#read(project, env);
    const found = findPrompt(agents, name);
    if (found) {
      const { source: _, ...definition } = found;
      return definition;
    }
    const broken = findings.find((it) => it.broken === name.toLowerCase());
    if (broken) throw new TroupeError('invalid_params', describe(broken), { file: broken.path });
    if (plainAgent.test(name)) return undefined;
    const known = oneLine(agents.map((it) => it.name).join(', '), limits.agentListLength) || 'none';
    const message = `There is no agent named ${JSON.stringify(oneLine(name, 64))}. There are: ${known}. Name none for a plain agent.`;
    throw new TroupeError('not_found', message, { name });
  }

  async #read(project: Project, env?: Env, known?: Environment): Promise<AgentsFound> {
    const { environment, services } = this.host;
    let sources = this.#sources.get(project);
    if (!sources?.holds()) {
      const place = {
        projectDir: projectDirOf(project),
        homeDir: services.homeDir,
        hostEnv: environment.hostEnv,
      };
      // A library's Host loads no file of a Project's or of the user's.
      sources = survey(() => (environment.expandsCommands ? agentSources(place) : []));
      this.#sources.set(project, sources);
    }
    if (sources.value.length === 0) return builtInAgents;

    const where = await this.prompts.foldersOf(project, known);
    let skills: Prompt[] | undefined;
    const found = this.#library.read(sources.value, where, (name) => {
      skills ??= environment.trust.library.skills(where).items;
      const { file } = findPrompt(skills, name) ?? {};
      if (!file?.modelInvocable) return undefined;
      return `<skill name=${JSON.stringify(name)} folder=${JSON.stringify(file.folder)}>\n${file.body}\n</skill>`;
    });
    const secrets = (known ?? environment).secrets(env).values;
    const clean = (text: string): string => redact(text, secrets).toWellFormed();
    return {
      agents: found.agents.map((it) => ({
        ...it,
        description: clean(it.description),
        prompt: clean(it.prompt),
      })),
      findings: found.findings.map((it) => ({
        ...it,
        subject: clean(it.subject),
        why: it.why && clean(it.why),
      })),
    };
  }
}

function describe({ path, subject, why }: Finding): string {
  return `${path}: ${subject} was left out. ${why}`;
}
