import { join } from 'node:path';
import { type Actor, type SnapshotFrom, transition, waitFor } from 'xstate';
import type { Clock } from '../../../actors/clock.ts';
import { Driver, type Supervisor, topState } from '../../../actors/driver.ts';
import type { SessionActor } from '../../../actors/session.ts';
import { messageOf, TroupeError } from '../../../contract/errors.ts';
import type { LessonState } from '../../../contract/lesson.ts';
import { limits } from '../../../contract/limits.ts';
import type { Transition } from '../../../contract/methods/inspection.ts';
import { type LessonMachineEvent, lessonMachine } from '../../../machines/lesson.ts';
import type { LessonRow } from '../../../store/rows.ts';
import type { HostCore } from '../../core.ts';
import { learnedSkillsDir, ownSkillsDir } from '../profile-folders.ts';
import { reviewable } from '../proposed-text.ts';
import { draftOf } from './draft.ts';
import { type Named, takenNames } from './names.ts';
import { checkMove, type Move, move } from './skill-file.ts';

type Snapshot = SnapshotFrom<typeof lessonMachine>;

/** What a person asks of a lesson. */
export interface Decision {
  event: LessonMachineEvent;
  /** Where a lesson already is if this is a repeat. */
  leadsTo: LessonState;
  /** Said when the machine does not take it. */
  rule: string;
}

const driver = new Driver<LessonActor>();

/** `lessonMachine`, given its effects. It closes itself once it has nothing left to do. */
export class LessonActor implements Supervisor {
  static readonly #machine = lessonMachine.provide({
    actors: {
      awaitDraft: driver.work(async (it, signal) => {
        const event = await it.#awaitDraft(signal);
        if (!signal.aborted) it.#tellSession(event);
        return event;
      }),
      settleFile: driver.work((it) => it.#settleFile()),
    },
    actions: { stopDrafting: driver.act((it) => it.#drafter?.send({ type: 'stop.requested', park: true })) },
  });

  readonly clock: Clock;
  readonly #actor: Actor<typeof lessonMachine>;
  #stored: Promise<void> = Promise.resolve();

  constructor(
    private readonly row: LessonRow,
    private readonly host: HostCore,
    private readonly prompts: Named,
    private readonly registry: { onChange(): void; onClosed(): void; onLost(): void },
  ) {
    const { value, context, transitions } = row;
    this.clock = host.services.clock;
    this.#actor = driver.create(this, LessonActor.#machine, {
      supervisor: this,
      actorId: row.id,
      origin: transitions.length === 0 ? { input: context } : { value, context },
      onChange: (snapshot) => this.#stage(snapshot),
    });
    this.#actor.start();
  }

  send(event: LessonMachineEvent): void {
    this.#actor.send(event);
  }

  /** Its agent is still at work. */
  get isDrafting(): boolean {
    return this.#actor.getSnapshot().matches('drafting') && this.#drafter !== undefined;
  }

  async decide(decision: Decision): Promise<LessonRow> {
    try {
      await this.#take(decision);
      await this.caughtUp();
    } finally {
      this.#closeIfIdle();
    }
    const { error } = this.row.context;
    if (!error) return this.row;
    const message = `The decision is stored, but the lesson's file is stuck: ${error}. Mend that, and repeat the call.`;
    throw new TroupeError('store_failed', message);
  }

  /** Resolves when all is stored, and it waits for nothing but a person or its agent. */
  async caughtUp(): Promise<void> {
    const isIdle = await waitFor(this.#actor, (now) => this.isDrafting || !now.hasTag('busy')).catch(
      () => {},
    );
    await this.#stored;
    if (!isIdle)
      throw new TroupeError('outcome_unknown', 'The lesson was cut off. Read it to see how it stands.');
  }

  note(step: Transition): void {
    this.row.transitions = [...this.row.transitions, step].slice(-limits.lessonTransitions);
  }

  /** Its row stays as it was last stored, to go on from. */
  onThrow(error: unknown): void {
    this.host.services.log.error({ err: error, lessonId: this.row.id }, 'Dropped a lesson, to load it again');
    this.close();
    this.registry.onLost();
  }

  close(): void {
    this.#actor.stop();
    this.registry.onClosed();
  }

  async #take({ event, leadsTo, rule }: Decision): Promise<void> {
    const now = this.#actor.getSnapshot();
    const { draft } = now.context;
    if ('fingerprint' in event && draft && event.fingerprint !== draft.fingerprint) {
      throw new TroupeError('conflict', "That is not the fingerprint of this lesson's text. Read it again.");
    }
    if (now.matches(leadsTo)) return;
    if (!now.can(event)) throw new TroupeError('conflict', `The lesson is ${topState(now.value)}. ${rule}`);
    if (draft) await checkMove(this.#moveTo(transition(lessonMachine, now, event)[0]));
    const widens = event.type === 'lesson.trusted' || event.type === 'lesson.promoted';
    const holder = widens && draft && (await this.#takenNames()).get(draft.name);
    if (holder) {
      const message = `The name "${draft.name}" is taken by ${holder}. Draft the lesson again, and it gets a free name.`;
      throw new TroupeError('conflict', message);
    }
    this.host.requireOpen();
    this.send(event);
  }

  async #takenNames(): Promise<Map<string, string>> {
    const project = await this.host.services.store.read.get('projects', this.row.projectId);
    return project ? takenNames(this.prompts, project) : new Map();
  }

  #closeIfIdle(): void {
    if (!this.#actor.getSnapshot().hasTag('busy')) this.close();
  }

  /** The agent, while its turn is active. */
  get #drafter(): SessionActor | undefined {
    return this.host.sessions.loaded.find(({ run }) => run?.runId === this.row.context.runId);
  }

  #stage(snapshot: Snapshot): void {
    const { from, to } = this.#moveTo(snapshot);
    const isSettled = Object.values(snapshot.value).includes('settled');
    const paths = [...new Set([isSettled ? [] : from, to ?? []].flat())];
    Object.assign(this.row, { value: snapshot.value, context: snapshot.context, paths });
    const { done } = this.host.services.store.batch.put('lessons', this.row);
    this.#stored = done;
    done.then(
      () => {
        if (done === this.#stored) this.#closeIfIdle();
        this.registry.onChange();
      },
      (error) => this.onThrow(error),
    );
  }

  /** From the files that it may have, to the one that goes with that state. */
  #moveTo(snapshot: Snapshot): Move {
    const { profileDir, homeDir } = this.host.paths;
    const { projectId, draft: { name = '', text = '' } = {} } = snapshot.context;
    const dirs: Partial<Record<LessonState, string>> = {
      active: learnedSkillsDir(profileDir, projectId),
      promoted: ownSkillsDir(homeDir),
    };
    const dir = dirs[topState(snapshot.value)];
    return { text, from: this.row.paths, to: dir && join(dir, name, 'SKILL.md') };
  }

  async #awaitDraft(signal: AbortSignal): Promise<LessonMachineEvent> {
    const { sessions, environment } = this.host;
    const { values: secrets } = environment.secrets(this.#drafter?.run?.authority.env);
    await this.#stored;
    try {
      const { phase, result, error } = await sessions.awaitRun(this.row.context.runId, signal);
      if (phase === 'completed') {
        const reply = reviewable(result?.text ?? '', secrets);
        return { type: 'draft.written', draft: draftOf(reply, await this.#takenNames()) };
      }
      return {
        type: 'draft.failed',
        error: `Its turn ended as ${phase}. ${error?.message ?? 'Review again.'}`,
      };
    } catch (error) {
      return { type: 'draft.failed', error: messageOf(error) };
    }
  }

  /** The Session is loaded, since its agent has only just ended, unless it was deleted. */
  #tellSession(event: LessonMachineEvent): void {
    const text =
      'draft' in event
        ? `The drafted lesson "${event.draft.name}" waits for your review (troupe learning list).`
        : `No lesson was drafted. ${'error' in event ? event.error : ''}`;
    const about = 'draft' in event ? { about: 'lesson' as const } : {};
    this.host.sessions
      .find(this.row.context.sessionId)
      ?.transcript.append({ type: 'notice', text, ...about });
  }

  async #settleFile(): Promise<LessonMachineEvent> {
    await this.#stored;
    return move(this.#moveTo(this.#actor.getSnapshot())).then(
      () => ({ type: 'file.settled' }),
      (error) => ({ type: 'file.failed', error: messageOf(error) }),
    );
  }
}
