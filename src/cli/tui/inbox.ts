// `/inbox`: the Sessions that wait, have ended unseen or work, as a list that follows the Host.
import { costOf, followInbox, gistOf, markAllSeen, standingOf } from '../../client/inbox.ts';
import type { Choice } from '../../client/prompts.ts';
import { describeReceipt, isWorrying } from '../../client/receipt.ts';
import type { Inbox, InboxEntry } from '../../contract/inbox.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { counted } from '../../contract/text.ts';
import { Interrupted } from '../exit.ts';
import { safeLine } from '../output.ts';
import type { App } from './app.ts';
import { Asking } from './asking.ts';
import { clip, colors, hang, wrap } from './draw/text.ts';
import type { PickerMenu } from './picker.ts';

const { bold, dim, yellow } = colors;
const [allSeen, close, openIt] = [Symbol('all seen'), Symbol('close'), Symbol('open')];
const detailLines = 3;

/** The person chose to open the Session, in place of an answer. */
class OpenInstead extends Error {}

export async function openInbox(app: App): Promise<void> {
  await new InboxView(app).run();
}

class InboxView {
  private inbox!: Inbox;
  /** The question on the screen, while one is. */
  private asked?: { requestId: string; offer?: object };
  private readonly list: PickerMenu<string | symbol> = {
    title: '',
    choices: [],
    details: (id, width) => detailsOf(this.entryOf(id), width),
  };

  constructor(private readonly app: App) {}

  async run(): Promise<void> {
    const { app } = this;
    const following = followInbox(app.client, (inbox) => this.hear(inbox), {
      onError: (error) => {
        if (app.menu?.offer === this.list) app.menu.cancel();
        app.attempt(() => Promise.reject(error));
      },
    });
    try {
      await following.ready;
      for (;;) {
        if (this.inbox.entries.length === 0) return app.say(`${this.nothing}.`);
        const chosen = await app.pick(this.list);
        if (chosen === close) return;
        const entry = this.entryOf(chosen);
        if (chosen === allSeen) await markAllSeen(app.client, this.inbox.entries);
        else if (entry && !(await this.answer(entry))) return await app.open(entry.session.id);
        this.hear(await app.client.sessions.inbox());
      }
    } finally {
      following.close();
    }
  }

  /** A terminal reaches one Host, so it says which. */
  private get device(): string {
    return this.app.client.connectionIdentity.deviceDisplayName;
  }

  private get nothing(): string {
    return `No Session on ${this.device} waits, works or has ended unseen`;
  }

  private entryOf(id: unknown): InboxEntry | undefined {
    return this.inbox.entries.find(({ session }) => session.id === id);
  }

  private isPending(requestId: string): boolean {
    return this.inbox.entries.some(({ prompts }) => prompts.some((it) => it.requestId === requestId));
  }

  private hear(inbox: Inbox): void {
    const { app, list, asked } = this;
    const picker = app.menu?.offer === list ? app.menu : undefined;
    const current = picker?.choices[picker.at]?.value;
    const { entries, moreUnseen } = inbox;
    this.inbox = inbox;
    list.title = entries.length > 0 ? `Inbox of ${this.device}` : this.nothing;
    list.choices = entries.map((entry) => choiceOf(entry, app.shown.id));
    const older = moreUnseen > 0 ? `, and list the ${counted(moreUnseen, 'older one')}` : '';
    if (entries.some(({ session }) => session.status === 'idle'))
      list.choices.push({ value: allSeen, label: `Mark the ended ones as seen${older}` });
    if (entries.length === 0) list.choices.push({ value: close, label: 'Close' });
    // The choice stays on its Session while the rows move.
    if (picker)
      picker.at = Math.max(
        0,
        picker.choices.findIndex(({ value }) => value === current),
      );
    if (asked && app.menu && app.menu.offer === asked.offer && !this.isPending(asked.requestId))
      app.menu.cancel();
  }

  /** Puts its first prompt. Gives `false` where the Session is to be opened instead. */
  private async answer(entry: InboxEntry): Promise<boolean> {
    const { app } = this;
    const [prompt] = entry.prompts;
    if (!prompt || entry.session.id === app.shown.id) return false;
    const asking = this.askingOf(prompt, entry);
    const putBack = (text: string): void => app.editor.restore(text);
    try {
      if (!(await asking.answer(app.client, putBack))) app.say('That was settled elsewhere first.');
      else app.say(`Answered in ${safeLine(nameOf(entry))}.`);
    } catch (error) {
      const typed = asking.takeTyped();
      if (typed) putBack(typed);
      if (error instanceof OpenInstead) return false;
      if (!(error instanceof Interrupted)) throw error;
      if (!this.isPending(prompt.requestId)) app.say('That was settled elsewhere first.');
    } finally {
      this.asked = undefined;
    }
    return true;
  }

  private askingOf(prompt: Interaction, entry: InboxEntry): Asking {
    const { app } = this;
    const { requestId } = prompt;
    let printed: unknown;
    const pick = async <Value>({ isUnasked, ...given }: PickerMenu<Value>): Promise<Value[]> => {
      if (!this.isPending(requestId)) throw new Interrupted();
      // What is asked goes whole into the scrollback, once for each question.
      const subject = asking.subject(Math.max(10, process.stdout.columns - 1));
      if (subject !== printed)
        app.print((width) => [clip(bold(safeLine(nameOf(entry))), width), ...subject.slice(1)]);
      printed = subject;
      // The first choice decides nothing, so neither does a second Enter.
      const first = isUnasked ? [{ value: openIt as Value, label: 'Open the Session' }] : [];
      const offer = { ...given, choices: [...first, ...given.choices] };
      this.asked = { requestId, offer };
      const picking = app.pickSome(offer);
      const picker = app.menu;
      const picked = await picking.catch((error) => {
        if (offer.typed && picker?.filter.text && !this.isPending(requestId))
          app.editor.restore(picker.filter.text);
        throw error;
      });
      if (picked.includes(openIt as Value)) throw new OpenInstead();
      return picked;
    };
    const asking = new Asking(prompt, () => {}, pick);
    return asking;
  }
}

function nameOf({ project, session }: InboxEntry): string {
  return `${project.displayName}: ${session.title || 'Untitled'}${session.forkedFrom ? ' (a fork)' : ''}`;
}

function choiceOf(entry: InboxEntry, shownId: string): Choice<string> {
  const { session, receipt } = entry;
  const facts = [session.id === shownId && 'this one', costOf(entry), describeReceipt(receipt)];
  return {
    value: session.id,
    label: `[${standingOf(entry)}] ${nameOf(entry)}`,
    hint: facts.filter(Boolean).join(' · '),
  };
}

/** What a row has no room for. */
function detailsOf(entry: InboxEntry | undefined, width: number): string[] {
  if (!entry) return [];
  const { receipt, ended } = entry;
  const done = describeReceipt(receipt);
  const lines = (text: string): string[] => (text ? wrap(safeLine(text), width - 4) : []);
  const gist = lines(gistOf(entry));
  const paint = receipt && isWorrying(receipt) ? yellow : dim;
  return hang(
    dim('  │ '),
    [
      ...(gist.length > detailLines ? [...gist.slice(0, detailLines - 1), '…'] : gist),
      ...lines(done && !ended ? `So far: ${done}` : done).map((line) => paint(line)),
    ],
    dim('  │ '),
  );
}
