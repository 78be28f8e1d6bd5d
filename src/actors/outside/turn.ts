import { randomUUID } from 'node:crypto';
import type { StopReason } from '@agentclientprotocol/sdk';
import type { Recording } from '../../checkpoints/recording.ts';
import type { Entry, Origin } from '../../contract/entry.ts';
import { configError } from '../../contract/errors.ts';
import type { ModelOutcome } from '../../contract/model.ts';
import type { Launch } from '../../contract/provider.ts';
import type { RunError } from '../../contract/run.ts';
import { ownModel } from '../../providers/catalog.ts';
import { shellEnvironment } from '../../tools/environment.ts';
import { secretsIn } from '../../tools/secrets/launch-secrets.ts';
import type { TurnOutcome, TurnWork } from '../run/hand-over.ts';
import type { Secrets } from '../services.ts';
import { runIdsOf } from '../tool-call/effects.ts';
import type { AgentLaunch, AgentOwner, OutsideAgent } from './agent.ts';
import type { OutsideCall } from './call.ts';
import { endTurn, recordTurn } from './changes.ts';
import { promptFor } from './prompt.ts';
import { Report } from './report.ts';

type StartAgent = (
  launch: AgentLaunch,
  agentOwner: AgentOwner,
  entries: Entry[],
  signal: AbortSignal,
) => Promise<OutsideAgent>;

const shortEnds: Partial<Record<StopReason, RunError>> = {
  max_tokens: { kind: 'output_limit', message: 'reached its limit of tokens' },
  max_turn_requests: { kind: 'max_iterations', message: 'reached its limit of requests' },
  refusal: { kind: 'refusal', message: 'declined to go on' },
};
const cancelled: RunError = { kind: 'provider', message: 'stopped before it had finished' };

/** The work of a Run's `requesting` state, where an outside agent stands in place of a model. */
export class OutsideTurn {
  readonly #origin: Origin;
  readonly #secrets: Secrets;
  /** Our keys, and its own. */
  readonly #unspoken: string[];
  readonly #agentOwner: AgentOwner;
  readonly #report: Report;
  #agent: OutsideAgent | undefined;
  #recording: Recording | undefined;
  #noteSeen: (() => void) | undefined;
  #wasPrompted = false;

  constructor(
    private readonly work: TurnWork,
    private readonly startAgent: StartAgent,
  ) {
    const { session, runId, authority } = work.run;
    const { provider, model } = work.prepared.route;
    if (session.settings.current().permissionMode === 'plan') {
      throw configError(
        `Plan mode can't hold the outside agent "${provider.name}" to reading, since it runs outside the sandbox. Choose another mode.`,
      );
    }
    this.#origin = { requestId: randomUUID(), provider: provider.name, model };
    const { command: target, args = [], env = {} } = provider.launch as Launch;
    this.#secrets = session.services.environment.secrets(authority.env);
    this.#unspoken = [...this.#secrets.values, ...secretsIn({ target, args, env })];
    this.#agentOwner = { sessionId: session.id, runId, owner: authority.owner };
    this.#report = new Report(work, this.#origin, this.#unspoken, (fault) =>
      this.#agent?.send({ type: 'end.requested', fault }),
    );
  }

  get calls(): readonly OutsideCall[] {
    return this.#report.calls;
  }

  async take(): Promise<TurnOutcome> {
    const { run, prepared, signal } = this.work;
    const { route, request } = prepared;
    const { requestId } = this.#origin;
    const outcome = await run.requests
      .operate({ route, request, authority: run.authority, signal, requestId }, () => this.#operate())
      .finally(async () => {
        await this.#report.finish();
        if (!this.#recording) return;
        await endTurn(run, this.#recording, this.#report.calls);
        if (!this.#recording.doubt) this.#noteSeen?.();
      });
    signal.throwIfAborted();
    if ('parts' in outcome) {
      const steered = run.session.queue.waiting('steer').length > 0;
      return { type: 'request.replied', tools: [], result: this.#report.result, steered };
    }
    const { kind, message } = outcome.failure;
    if (this.#agent?.snapshot.matches('unknown')) {
      const error = {
        kind: 'unconfirmed',
        message: `${message} A process of it may still be running.`,
      } as const;
      return { type: 'stop.requested', error };
    }
    return this.#wasPrompted ? { type: 'step.failed', error: { kind, message } } : outcome;
  }

  /** After a Stop it rejects, and only once the agent's work is known to have ended. */
  async #operate(): Promise<ModelOutcome> {
    const { prepared, signal } = this.work;
    const agent = await this.startAgent(this.#launch(), this.#agentOwner, prepared.entries, signal);
    this.#agent = agent;
    const stop = (): void => agent.send({ type: 'stop.requested' });
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    const stopReason = await this.#converse(agent).finally(() => signal.removeEventListener('abort', stop));
    if (signal.aborted && agent.snapshot.matches('unknown')) await agent.gone();
    signal.throwIfAborted();
    if (stopReason === 'end_turn') return { parts: [] };

    const short = stopReason && (shortEnds[stopReason] ?? cancelled);
    const { kind, message } = short
      ? { ...short, message: `The outside agent "${agent.launch.name}" ${short.message}.` }
      : agent.explain(this.#unspoken);
    const warning = this.#wasPrompted
      ? '\nIt may have done a part of the work, so nothing was tried again.'
      : '';
    return { failure: { kind, message: message + warning, retryable: false } };
  }

  async #converse(agent: OutsideAgent): Promise<StopReason | undefined> {
    const { run, signal } = this.work;
    const { transcript, journal } = run.session;
    await agent.settled();
    if (signal.aborted || !agent.snapshot.matches('idle')) return undefined;
    const { prompt, notices } = promptFor(agent, await transcript.context(), run.runId);
    if (!agent.knownEntryId && !agent.hasChosenModel) {
      notices.push(`"${agent.launch.name}" offers no choice of model, so it uses its own.`);
    }
    for (const text of notices) transcript.append({ type: 'notice', text, runId: run.runId });
    this.#recording = await recordTurn(run, agent.launch.name, this.#report.calls);
    this.#noteSeen = run.session.receipts.beginTurn(runIdsOf(run));
    journal.stage();
    await journal.stored();
    if (signal.aborted) return undefined;

    this.#wasPrompted = agent.snapshot.matches('idle');
    const stopReason = await agent.take(this.#agentOwner, { prompt, listener: this.#report });
    if (stopReason === 'end_turn') this.#report.endPassage();
    agent.knownEntryId = (await transcript.entries()).at(-1)?.id;
    return stopReason;
  }

  #launch(): AgentLaunch {
    const { session, authority } = this.work.run;
    const { provider, model } = this.work.prepared.route;
    const { command, args = [], env } = provider.launch as Launch;
    return {
      name: provider.name,
      argv: [command, ...args],
      env: {
        ...shellEnvironment(authority.env, session.services.environment.hostEnv, this.#secrets),
        ...env,
      },
      workDir: session.project.workDir,
      model: model === ownModel ? undefined : model,
    };
  }
}
