import type { OutsideAgents } from '../../../actors/outside/agents.ts';
import type { OutsideCall } from '../../../actors/outside/call.ts';
import type { Env } from '../../../contract/common.ts';
import { pastLimit, TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Registration, RunningAgent } from '../../../contract/registration.ts';
import { oneLine } from '../../../contract/text.ts';
import { outsideProvider, type Provider } from '../../../providers/catalog.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import { type Contribution, mayUse, type RunFacts } from '../../../tools/contribution.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';

type Facts = Omit<Registration, 'revision' | 'enabled'> & { enabled?: boolean };

/** One series for all, so that a revision of a removed registration never fits its successor. */
const revisionKey = 'registrationRevision';

/** The outside agents that have a name on this Host. Memory holds only what is stored. */
export class Registrations implements Feature {
  readonly #stored = new Map<string, Registration>();
  readonly #writes = new TaskQueue();
  #live: OutsideAgents | undefined;

  constructor(private readonly host: HostCore) {}

  get all(): Registration[] {
    return [...this.#stored.keys()].sort().map((id) => this.#get(id));
  }

  async start(): Promise<void> {
    const rows = await this.host.services.store.read.all('registrations');
    for (const { id, registration } of rows) this.#stored.set(id, registration);
  }

  /** Those that run, by a registration or as a provider. The first turn loads the protocol's library. */
  async live(): Promise<OutsideAgents> {
    const { OutsideAgents } = await import('../../../actors/outside/agents.ts');
    this.#live ??= new OutsideAgents(this.host.sessions);
    return this.#live;
  }

  runningIn(workDir: string): RunningAgent[] {
    return this.#live?.runningIn(workDir) ?? [];
  }

  callsOf(sessionId: string): readonly OutsideCall[] {
    return this.#live?.callsOf(sessionId) ?? [];
  }

  async close({ isCrash }: { isCrash: boolean }): Promise<void> {
    // Otherwise they end with all other managed processes.
    if (isCrash) this.#live?.abandon();
  }

  contribute(run: RunFacts): Contribution | undefined {
    if (!mayUse(run, 'agent_spawn')) return undefined;
    const lines = this.all
      .filter(({ enabled }) => enabled)
      .map(({ registrationId, description }) =>
        description
          ? `- ${registrationId}: ${oneLine(description, limits.previewLength)}`
          : `- ${registrationId}`,
      );
    if (lines.length === 0) return undefined;
    const heading =
      'These outside agents are other programs, with their own models and tools. To hand one a task, give its name to agent_spawn as registrationId, with no `tools`:';
    return { prompt: [heading, ...lines].join('\n') };
  }

  provider(id: string): Provider {
    const registration = this.#get(id);
    if (registration.enabled) return outsideProvider(id, registration);
    const message = `The outside agent "${id}" is disabled. \`troupe agents enable ${id}\` brings it back.`;
    throw new TroupeError('conflict', message, { reason: 'config' });
  }

  upsert(facts: Facts, expectedRevision: number | undefined, env: Env | undefined): Promise<Registration> {
    this.#requireStorable(JSON.stringify(facts), env);
    return this.#writes.add(() => {
      const known = this.#stored.get(facts.registrationId);
      requireRevision(facts.registrationId, known?.revision ?? 0, expectedRevision ?? 0);
      if (!known && this.#stored.size >= limits.registrations) {
        const message = `A Host may have ${limits.registrations} outside agents (registrations). Remove one.`;
        throw pastLimit('overloaded', 'registrations', message);
      }
      return this.#put({ ...facts, enabled: facts.enabled ?? known?.enabled ?? true });
    });
  }

  setEnabled(id: string, enabled: boolean, expectedRevision: number): Promise<Registration> {
    return this.#writes.add(() => {
      requireRevision(id, this.#get(id).revision, expectedRevision);
      return this.#put({ ...this.#get(id), enabled });
    });
  }

  remove(id: string, expectedRevision: number): Promise<void> {
    return this.#writes.add(async () => {
      requireRevision(id, this.#get(id).revision, expectedRevision);
      await this.host.services.store.batch.delete('registrations', id).done;
      this.#stored.delete(id);
    });
  }

  #get(id: string): Registration {
    const registration = this.#stored.get(id);
    if (registration) return registration;
    const message = `No outside agent is registered as ${JSON.stringify(id)}. \`troupe agents list\` shows those that are.`;
    throw new TroupeError('not_found', message, { reason: 'config' });
  }

  async #put(facts: Omit<Registration, 'revision'>): Promise<Registration> {
    const { store } = this.host.services;
    const revision = Number((await store.read.get('meta', revisionKey))?.value ?? 0) + 1;
    const row = { id: facts.registrationId, registration: { ...facts, revision } };
    await store.batch.put('meta', { key: revisionKey, value: String(revision) }).put('registrations', row)
      .done;
    this.#stored.set(row.id, row.registration);
    return row.registration;
  }

  #requireStorable(text: string, env: Env | undefined): void {
    const max = limits.registrationLength;
    if (text.length > max) {
      const message = `A registration may have ${max} characters (registrationLength). Put the rest in a script.`;
      throw pastLimit('too_large', 'registrationLength', message);
    }
    if (this.host.environment.secrets(env).values.some((secret) => text.includes(secret))) {
      throw new TroupeError(
        'invalid_params',
        "That holds one of Troupe's keys, which no outside agent is given. Log in with the agent itself.",
      );
    }
  }
}

/** Revision 0 is that of a name that is free. */
function requireRevision(id: string, revision: number, expected: number): void {
  if (revision === expected) return;
  const fault = expected === 0 ? 'is already registered' : 'has changed or gone since it was read';
  const message = `The outside agent "${id}" ${fault}. List it again, and give its revision as expectedRevision.`;
  throw new TroupeError('conflict', message, { revision });
}
