import { type Callable, readCallables } from '../../client/callable.ts';
import type { ProductClient } from '../../client/node.ts';
import type { CommonOptions } from '../connect.ts';
import { Interrupted } from '../exit.ts';
import { forScreen } from '../hosting/hint.ts';
import { targetOf } from '../hosting/host-choice.ts';
import { Asking } from './asking.ts';
import { Drafts } from './drafts.ts';
import { colors, type Drawing, marked } from './draw/text.ts';
import { Completion, type Suggestion } from './editor/completion.ts';
import { Editor } from './editor/editor.ts';
import { earlierInputs } from './editor/history.ts';
import { InboxMark } from './inbox-mark.ts';
import { Outgoing } from './outgoing.ts';
import type { Pager } from './pager.ts';
import { Picker, type PickerMenu } from './picker.ts';
import { Shown } from './shown.ts';
import { Visit } from './visit.ts';

export type Way = 'detach' | 'quit';

const hintMs = 2500;

/** What is on the screen. How the work stands is never kept here: it is read from `shown.view`. */
export class App {
  shown!: Shown;
  visit?: Visit;
  asking?: Asking;
  /** The Project's skills and commands, as last read. */
  callables: Callable[] = [];
  /** The id of the Project that they were read for. */
  callablesOf?: string;
  /** A command's own picker, which has all the keys while it is open. */
  menu?: Picker;
  /** Ctrl-O's view, which has the whole window and all the keys while it is open. */
  pager?: Pager;
  /** What commands wait for. The key that stops a turn cancels the newest of these first. */
  readonly waits: { text: string; cancel(): void }[] = [];
  readonly editor = new Editor();
  readonly outgoing = new Outgoing(this);
  readonly inboxMark = new InboxMark();
  readonly completion: Completion;
  readonly drafts: Drafts;
  readonly left: Promise<Way>;
  leave!: (way: Way) => void;
  /** Sessions that were made only to have one on the screen. */
  private readonly made = new Set<string>();
  private lastHint = { text: '', until: 0 };

  constructor(
    readonly client: ProductClient,
    readonly options: CommonOptions,
    private readonly invalidate: () => void,
    completeCommand: (prefix: string, callables: Callable[]) => Suggestion[],
  ) {
    const files = async (query: string): Promise<string[]> =>
      (await client.projects.findFiles(this.projectId, { sessionId: this.shown.id, query, limit: 20 })).paths;
    const commands = (prefix: string): Suggestion[] => completeCommand(prefix, this.callables);
    const refresh = (): Promise<void> => this.readCallables();
    this.completion = new Completion(this.editor, { commands, refresh, files }, invalidate);
    this.drafts = new Drafts(this);
    this.left = new Promise((resolve) => {
      this.leave = resolve;
    });
  }

  get projectId(): string {
    return this.shown.view.session.projectId;
  }

  get isConnected(): boolean {
    return this.client.connection.getSnapshot().matches('connected');
  }

  get onScreen(): Shown {
    return this.visit ?? this.shown;
  }

  /** Puts a Session on the screen, in place of the one that is there. */
  async open(sessionId: string, { isNew = false } = {}): Promise<void> {
    const old: Shown | undefined = this.shown;
    if (sessionId === old?.id) return;
    const next = new Shown(
      this.client,
      sessionId,
      {
        changed: () => this.changed(),
        onError: (error) => this.complain(error),
      },
      old !== undefined,
      this.options.ssh && targetOf(this.options.ssh).destination,
    );
    await next.watch();
    this.endVisit();
    this.shown = next;
    if (isNew) this.made.add(sessionId);
    if (old) await this.drafts.enter(next).then(() => this.dropIfBlank(old));
    old?.close();
    this.changed();
    this.attempt(async () => this.editor.addOlder(await earlierInputs(this.client, next.view.session)));
  }

  async visitAgent(agent: Pick<Visit, 'actorPath'> & { sessionId: string }): Promise<void> {
    const listener = { changed: this.invalidate, onError: this.complain.bind(this) };
    const visit = new Visit(this.client, agent, listener);
    await visit.watch();
    this.endVisit();
    this.visit = visit;
  }

  /** Whether there was one. */
  endVisit(): boolean {
    if (!this.visit) return false;
    this.visit.close();
    this.visit = undefined;
    this.shown.scrollback.redraw();
    return true;
  }

  /** Keeps the last list if a new one can't be read. /skills shows the cause. */
  async readCallables(): Promise<void> {
    if (this.shown.status !== 'live' || !this.isConnected) return;
    const { projectId } = this;
    this.callables = await readCallables(this.client, projectId).catch(() => this.callables);
    this.callablesOf = projectId;
  }

  /** Whether we made the Session, and nobody has used it. */
  isUnused({ id, view }: Shown): boolean {
    const work = view.runs.length + view.queue.length + view.agents.length;
    return this.made.has(id) && !view.session.title && view.head === null && work === 0;
  }

  /** Deletes such a Session, which `--continue` would otherwise find, unless it holds a draft. */
  async dropIfBlank(shown: Shown): Promise<boolean> {
    const { id, status } = shown;
    if (!this.isUnused(shown) || status !== 'live' || (await this.drafts.has(id))) return false;
    return this.client.sessions.delete(id).then(
      () => true,
      () => false,
    );
  }

  async pick<Value>(offer: PickerMenu<Value>): Promise<Value> {
    return (await this.pickSome(offer))[0] as Value;
  }

  pickSome<Value>(offer: PickerMenu<Value>): Promise<Value[]> {
    return this.choose(new Picker(offer));
  }

  async choose<Value>(picker: Picker<Value>): Promise<Value[]> {
    this.menu?.cancel();
    this.menu = picker as Picker;
    this.invalidate();
    try {
      return await picker.chosen;
    } finally {
      if (this.menu === picker) this.menu = undefined;
    }
  }

  async waitFor<Value>(text: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const cancelled = new AbortController();
    const wait = { text, cancel: () => cancelled.abort() };
    this.waits.push(wait);
    try {
      return await work(cancelled.signal);
    } catch (error) {
      throw cancelled.signal.aborted ? new Interrupted() : error;
    } finally {
      this.waits.splice(this.waits.indexOf(wait), 1);
    }
  }

  /** Whether there was one. */
  cancelWait(): boolean {
    const wait = this.waits.at(-1);
    wait?.cancel();
    return wait !== undefined;
  }

  /** Prints for this person alone. The Session does not store it. */
  print(drawing: Drawing): void {
    this.onScreen.scrollback.add((width) => ['', ...drawing(width)]);
  }

  say(text: string): void {
    this.print((width) => marked(colors.dim('·'), text, width));
  }

  /** A few words at the foot of the screen, for a moment. */
  get hint(): string {
    return performance.now() < this.lastHint.until ? this.lastHint.text : '';
  }

  set hint(text: string) {
    this.lastHint = { text, until: performance.now() + hintMs };
  }

  /** Does something that a key began, and shows its failure. */
  attempt(work: () => unknown): void {
    (async () => work())().then(this.invalidate, (error) => this.complain(error));
  }

  complain(error: unknown): void {
    const { red } = colors;
    if (!(error instanceof Interrupted))
      this.print((width) => marked(red('!'), forScreen(error), width, red));
    this.invalidate();
  }

  private changed(): void {
    this.invalidate();
    const pending = this.shown?.view.interactions ?? [];
    if (pending.some(({ requestId }) => requestId === this.asking?.interaction.requestId)) return;
    // What was being typed as an answer is not lost with its question.
    const unsent = this.asking?.takeTyped();
    if (unsent) this.editor.restore(unsent);
    this.asking = pending[0] && new Asking(pending[0], this.invalidate);
    if (this.asking) this.ask(this.asking);
  }

  private ask(asking: Asking): void {
    process.stdout.write('\x07');
    this.attempt(async () => {
      try {
        if (!(await asking.answer(this.client, (text) => this.editor.restore(text))))
          this.say('That was settled elsewhere first.');
      } catch (error) {
        // The Interaction is still open, so it is put again.
        if (this.asking === asking) this.ask(asking);
        throw error;
      }
    });
  }
}
