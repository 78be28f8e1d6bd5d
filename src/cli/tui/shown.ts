import { EventEmitter, once } from 'node:events';
import { homedir } from 'node:os';
import type { FeedStatus, Observation, ProductClient } from '../../client/node.ts';
import { keepShown } from '../../client/shown.ts';
import type { ContextPressure, Cost } from '../../contract/statistics.ts';
import type { View } from '../../contract/view.ts';
import { safeLine } from '../output.ts';
import { Conversation } from './conversation.ts';
import { clip, colors, wrap } from './draw/text.ts';
import { Scrollback } from './scrollback.ts';

export interface Listener {
  changed(): void;
  onError(error: unknown): void;
}

/** The Session on the screen: its newest view, and what has been drawn of it. */
export class Shown {
  view!: View;
  status: FeedStatus = 'live';
  /** Why the Host can't load it, while it can't. */
  fault?: string;
  context?: ContextPressure;
  cost?: Cost;
  conversation?: Conversation;
  readonly scrollback: Scrollback;
  private readonly views = new EventEmitter();
  private observation?: Observation;
  private hide?: () => void;
  workDir = '';
  /** After a rewind, the scrollback still has the turns that it took back. */
  private hasMoved = false;
  /** Views are read in order, since reading one may take a call. */
  private reading = Promise.resolve();

  constructor(
    protected readonly client: ProductClient,
    readonly id: string,
    private readonly listener: Listener,
    replacesAnother: boolean,
    /** The Host's machine, where that is not this one. */
    readonly machine?: string,
  ) {
    this.scrollback = new Scrollback(listener.changed, replacesAnother);
  }

  async watch(): Promise<void> {
    const { client, id, listener } = this;
    const [{ projectId }, projects] = await Promise.all([client.sessions.read(id), client.projects.list()]);
    this.workDir = projects.find((project) => project.projectId === projectId)?.workDir ?? '';
    this.observation = await client.sessions.observe(id, (view) => this.onView(view), {
      onStatus: (status) => {
        this.status = status;
        this.fault = undefined;
        listener.changed();
      },
      onFault: ({ message }) => {
        this.fault = message;
        listener.changed();
      },
      onEvent: (event) => {
        if (event.type !== 'head_moved') return;
        this.conversation?.end();
        this.conversation = undefined;
        this.hasMoved = true;
        this.scrollback.clear();
      },
    });
    this.hide = keepShown(client, id);
    await this.reading;
  }

  /** Resolves once a view that `holds` has been drawn. */
  async until(holds: (view: View) => boolean): Promise<void> {
    while (!holds(this.view)) await once(this.views, 'view');
    await this.reading;
  }

  /** Why another machine's Host is out of reach, while it is. */
  get failure(): string | undefined {
    return this.machine && this.client.connection.getSnapshot().context.error?.message;
  }

  close(): void {
    this.observation?.close();
    this.hide?.();
  }

  private onView(view: View): void {
    const { listener } = this;
    if (view.runs !== this.view?.runs || !this.conversation) void this.readContext();
    this.view = view;
    this.conversation ??= this.begin(view);
    const { conversation } = this;
    this.reading = this.reading
      .then(async () => {
        if (view !== this.view) return;
        await conversation.advance(view).finally(() => {
          if (conversation === this.conversation) this.scrollback.filled();
        });
      })
      .then(listener.changed, listener.onError);
    this.views.emit('view');
    listener.changed();
  }

  protected begin(view: View): Conversation {
    const { bold, dim } = colors;
    const folder = this.machine
      ? `${this.machine}:${this.workDir}`
      : `${this.workDir}/`.replace(`${homedir()}/`, '~/').slice(0, -1);
    const title = safeLine(view.session.title) + (view.session.forkedFrom ? ' (a fork)' : '');
    const { worktree } = view.session;
    const aside =
      worktree &&
      `In the worktree ${worktree.workDir}, which has only what was committed. /merge brings the work home.`;
    const moved = this.hasMoved ? ['── The conversation now stands as below ──'] : [];
    this.scrollback.heading = (width) => [
      ...moved.map((line) => dim(clip(line, width))),
      clip(`${bold('Troupe')} ${dim(safeLine(folder))}`, width),
      ...(aside ? wrap(dim(safeLine(aside)), width) : []),
      ...(title
        ? [clip(dim(title), width)]
        : wrap(
            dim('Say what you want done. @ names a file, ! runs a command, and / lists the rest.'),
            width,
          )),
    ];
    return new Conversation(this.client, view, this.scrollback);
  }

  private async readContext(): Promise<void> {
    // The gauge can do with its last reading.
    const statistics = await this.client.statistics.read(this.id).catch(() => undefined);
    if (statistics) this.context = statistics.contexts.find(({ contextId }) => contextId === 'root');
    this.cost = statistics?.cost ?? this.cost;
    this.listener.changed();
  }
}
