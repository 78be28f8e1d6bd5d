import { isDeepStrictEqual } from 'node:util';
import { type Agent, type AgentDefinition, parentPathOf } from '../../contract/agent.ts';
import { notFound, pastLimit } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { hasEnded, type Run, resetAtOf } from '../../contract/run.ts';
import { headAndTail } from '../../contract/text.ts';
import type { AgentRow } from '../../store/rows.ts';
import type { Feed } from '../feed.ts';
import type { Journal } from '../journal.ts';

/** What a Session keeps of its agents, and the messages between them. Their lifecycles are their own Sessions'. */
export class AgentTree {
  readonly #rows: Map<string, AgentRow>;

  constructor(
    rows: AgentRow[],
    private readonly journal: Journal,
    private readonly feed: Feed,
    private readonly onChange: () => void,
  ) {
    this.#rows = new Map(rows.map((row) => [row.agent.actorPath, row]));
  }

  get all(): Agent[] {
    return [...this.#rows.values()].map(({ agent }) => agent);
  }

  get active(): Agent[] {
    return this.all.filter(({ status }) => status !== 'idle');
  }

  find(actorPath: string): Agent | undefined {
    return this.#rows.get(actorPath)?.agent;
  }

  get(actorPath: string): Agent {
    const agent = this.find(actorPath);
    if (!agent) throw notFound('agent', actorPath);
    return agent;
  }

  definitionOf(actorPath: string): AgentDefinition | undefined {
    return this.#rows.get(actorPath)?.definition;
  }

  /** That agent and those above it, the outermost first. */
  lineage(actorPath: string): AgentRow[] {
    const row = this.#rows.get(actorPath);
    return row ? [...this.lineage(parentPathOf(actorPath)), row] : [];
  }

  /** A name that a sibling has gets a number. */
  freePath(parentPath: string, taskName: string): string {
    let path = `${parentPath}/${taskName}`;
    for (let number = 2; this.#rows.has(path); number++) path = `${parentPath}/${taskName}-${number}`;
    return path;
  }

  add(agent: Agent, definition?: AgentDefinition): void {
    this.journal.row.agentCount = this.#rows.size + 1;
    this.#keep({ seq: this.journal.nextSeq(), agent, definition });
  }

  change(actorPath: string, change: Partial<Agent>, kept?: Pick<AgentRow, 'route'>): void {
    const row = this.#rows.get(actorPath) as AgentRow;
    const agent = { ...row.agent, ...change };
    if (kept || !isDeepStrictEqual(agent, row.agent)) this.#keep({ ...row, ...kept, agent });
  }

  /** Follows an agent's Run. The end of one that works for a model is news for that model, and a workflow's for the Session's. */
  noteRun(actorPath: string, run: Run, parentRunIds: string[]): void {
    const { runId, owner, phase, kind, result, error } = run;
    const row = this.#rows.get(actorPath) as AgentRow;
    const { turn, spawnedBy } = row.agent;
    const resetAt = resetAtOf(run);
    if (turn?.runId === runId && turn.phase === phase && turn.resetAt === resetAt) return;
    const isWorkflow = kind === 'workflow';
    const isNews = hasEnded(run) && (isWorkflow || (spawnedBy === 'model' && parentRunIds.length > 0));
    const text = isNews && isWorkflow && (result?.text ?? error?.message);
    const outcome = text ? headAndTail(text, limits.messageLength) : undefined;
    this.#keep({
      ...row,
      isNews,
      outcome,
      agent: { ...row.agent, turn: { runId, owner, phase, parentRunIds, ...(resetAt && { resetAt }) } },
    });
  }

  /** A workflow's step has failed. If its agent's turn completed, it was the reply that did not fit. */
  noteMisfit(actorPath: string, runId: string, misfit: string): void {
    const turn = this.find(actorPath)?.turn;
    if (turn?.runId === runId && turn.phase === 'completed')
      this.change(actorPath, { turn: { ...turn, misfit } });
  }

  /** The model has read how that turn ended. */
  noteRead(actorPath: string, runId: string): void {
    const row = this.#rows.get(actorPath);
    if (!row?.isNews || row.agent.turn?.runId !== runId) return;
    row.isNews = false;
    row.outcome = undefined;
    this.journal.put('agents', row);
  }

  post(to: string, from: string, text: string): void {
    const { row } = this.journal;
    const mail = row.mail ?? [];
    if (text.length > limits.messageLength) {
      const message = `A message may have ${limits.messageLength} characters (messageLength). Send a file's path instead.`;
      throw pastLimit('too_large', 'messageLength', message);
    }
    if (mail.length >= limits.unreadMessages) {
      const message = `${limits.unreadMessages} messages wait in this Session (unreadMessages). A follow-up delivers an agent's own.`;
      throw pastLimit('overloaded', 'unreadMessages', message);
    }
    row.mail = [...mail, { to, from, text }];
    this.journal.stage();
  }

  /** All that the context at that path has yet to be told. The caller stores it, in this same tick. */
  collect(actorPath: string): { from: string; text: string }[] {
    const { row } = this.journal;
    const told: { from: string; text: string }[] = row.mail?.filter(({ to }) => to === actorPath) ?? [];
    row.mail &&= row.mail.filter(({ to }) => to !== actorPath);
    const news = [...this.#rows.values()].filter(
      ({ isNews, agent }) => isNews && parentPathOf(agent.actorPath) === actorPath,
    );
    // A long run of workflows must not fill the context with their results.
    const quoted = news.filter(({ outcome }) => outcome).slice(-limits.activeWorkflows);
    for (const row of news) {
      const { actorPath: from, turn, workflow } = row.agent;
      if (!turn) continue;
      const subject = workflow ? `The user's workflow "${workflow.name}"` : 'My turn';
      const rest = quoted.includes(row)
        ? `agent_output has all of its result, and each step's.\n\n${row.outcome}`
        : 'agent_output has the result.';
      told.push({ from, text: `${subject} ended as ${turn.phase}. ${rest}` });
      this.noteRead(from, turn.runId);
    }
    return told;
  }

  #keep(row: AgentRow): void {
    this.#rows.set(row.agent.actorPath, row);
    this.journal.put('agents', row);
    this.feed.record({ type: 'agent_changed', agent: row.agent });
    this.onChange();
  }
}
