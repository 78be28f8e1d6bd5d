import { realpath } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import { PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import type { ProductClient } from '../../client/node.ts';
import { build } from '../../contract/build.ts';
import { type PermissionMode, permissionModes } from '../../contract/settings.ts';
import { settingsFrom } from '../print/session.ts';
import { requireHostVariables } from '../variables.ts';
import { invalid } from './errors.ts';
import { EditorSession } from './mirror.ts';
import { Turn } from './turn.ts';

const modeNames: Record<PermissionMode, string> = {
  plan: 'Plan',
  ask: 'Ask',
  'accept-edits': 'Accept edits',
  auto: 'Auto',
  'full-access': 'Full access',
};

/** The protocol's methods, as calls on the Host. */
export class Bridge {
  private readonly mirrors = new Map<string, EditorSession>();
  private readonly turns = new Set<Turn>();
  /** The editor's MCP servers, for the Sessions that have any. */
  private readonly servers = new Map<string, Record<string, unknown>>();
  private hasForms = false;

  constructor(private readonly client: ProductClient) {}

  initialize({ clientCapabilities }: acp.InitializeRequest): acp.InitializeResponse {
    this.hasForms = Boolean(clientCapabilities?.elicitation?.form);
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'troupe', title: 'Troupe', version: build.version },
      agentCapabilities: {
        loadSession: true,
        mcpCapabilities: { http: true, sse: true },
        promptCapabilities: { image: true, embeddedContext: true },
        sessionCapabilities: { list: {} },
      },
      authMethods: [],
    };
  }

  async create(request: acp.NewSessionRequest, editor: acp.AgentContext): Promise<acp.NewSessionResponse> {
    if (!isAbsolute(request.cwd)) throw invalid(`cwd must be an absolute path, and is ${request.cwd}.`);
    const settings = settingsFrom({}, process.env);
    const { projectId } = await this.client.projects.register(request.cwd);
    await requireHostVariables(this.client, {}, async () => projectId);
    const { id: sessionId } = await this.client.sessions.create({ projectId, settings });
    return { sessionId, ...(await this.load({ ...request, sessionId }, editor)) };
  }

  async load(request: acp.LoadSessionRequest, editor: acp.AgentContext): Promise<acp.LoadSessionResponse> {
    const { sessionId, mcpServers } = request;
    const mirror = new EditorSession(this.client, sessionId, {
      editor,
      hasForms: this.hasForms,
      dismiss: (runId) => this.dismiss(sessionId, runId),
    });
    this.mirrors.get(sessionId)?.close();
    const { settings } = await mirror.open();
    this.mirrors.set(sessionId, mirror);
    if (mcpServers.length > 0 || this.servers.has(sessionId)) {
      this.servers.set(sessionId, toEntries(mcpServers));
      await this.lendServers(sessionId);
      // They start while the person types. The first prompt says which of them did not.
      this.client.mcp.listTools({ sessionId }).catch(() => {});
    }
    mirror.announceCommands();
    const availableModes = permissionModes.map((id) => ({ id, name: modeNames[id] }));
    return { modes: { currentModeId: settings.permissionMode, availableModes } };
  }

  async list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    const projects = await this.client.projects.list();
    const folder = cwd && (await realpath(cwd).catch(() => cwd));
    const projectId = projects.find(({ workDir }) => workDir === folder)?.projectId;
    if (folder && !projectId) return { sessions: [] };
    const page = await this.client.sessions.list({ projectId, cursor: cursor ?? undefined });
    const folders = new Map(projects.map((project) => [project.projectId, project.workDir]));
    const sessions = page.sessions.flatMap(({ id, projectId, title, updatedAt }) => {
      const cwd = folders.get(projectId);
      return cwd ? [{ sessionId: id, cwd, title, updatedAt: new Date(updatedAt).toISOString() }] : [];
    });
    return { sessions, nextCursor: page.nextCursor };
  }

  async setMode({ sessionId, modeId }: acp.SetSessionModeRequest): Promise<acp.SetSessionModeResponse> {
    const permissionMode = permissionModes.find((mode) => mode === modeId);
    if (!permissionMode) throw invalid(`There is no mode ${modeId}. Use ${permissionModes.join(', ')}.`);
    await this.client.sessions.updateSettings(sessionId, { permissionMode });
    return {};
  }

  async prompt({ sessionId, prompt }: acp.PromptRequest): Promise<acp.PromptResponse> {
    const mirror = this.mirrors.get(sessionId);
    if (!mirror) throw invalid(`The Session ${sessionId} is not open here. Load it, or start a new one.`);
    const turn = new Turn(this.client, mirror, prompt, () => this.lendServers(sessionId));
    this.turns.add(turn);
    try {
      return { stopReason: await turn.end() };
    } finally {
      this.turns.delete(turn);
      mirror.announceCommands();
    }
  }

  /** Ends the editor's own prompts, the newest first so that none starts meanwhile. */
  async cancel(sessionId: string): Promise<void> {
    for (const turn of this.turnsIn(sessionId).reverse()) await turn.cancel();
  }

  /** Again before each prompt, since the Host keeps them only as long as one connection lasts. */
  private async lendServers(sessionId: string): Promise<void> {
    const servers = this.servers.get(sessionId);
    if (servers) await this.client.mcp.setSessionServers(sessionId, servers);
  }

  /** Another client's Run is left to ask that client. */
  private async dismiss(sessionId: string, runId: string): Promise<void> {
    for (const turn of this.turnsIn(sessionId)) if (await turn.isIn(runId)) await turn.cancel();
  }

  private turnsIn(sessionId: string): Turn[] {
    return [...this.turns].filter((turn) => turn.mirror.sessionId === sessionId);
  }
}

/** An editor's servers in the `mcpServers` form. */
export function toEntries(servers: acp.McpServer[]): Record<string, unknown> {
  const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const toEntry = (server: acp.McpServer): unknown => {
    if ('command' in server) return { command: server.command, args: server.args, env: byName(server.env) };
    return { type: server.type, url: server.url, headers: byName(server.headers) };
  };
  return Object.fromEntries(servers.map((server) => [server.name, toEntry(server)]));
}
