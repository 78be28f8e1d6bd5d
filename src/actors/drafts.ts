import { randomUUID } from 'node:crypto';
import type { Origin } from '../contract/entry.ts';
import { limits } from '../contract/limits.ts';
import type { ModelDelta } from '../contract/model.ts';
import type { DraftRow } from '../store/rows.ts';
import { KeyFilter } from '../tools/secrets/reply.ts';
import type { SessionParts } from './session-parts.ts';
import { Throttle } from './throttle.ts';

interface Draft {
  id: string;
  type: ModelDelta['type'];
  text: string;
  unsent: string;
  unsaved: string;
  filter: KeyFilter;
}

/** A reply while it streams: shown at once, stored in pieces, and in the end kept or discarded. */
export class Drafts {
  /** The API keys to redact. A draft uses those that were set when it began. */
  keys: readonly string[] = [];
  readonly #drafts = new Map<number, Draft>();
  readonly #sending = new Throttle(limits.deltaMergeMs, () => this.#send());
  #saveTimer: NodeJS.Timeout | undefined;
  #hasSaved = false;

  constructor(
    private readonly session: SessionParts,
    private readonly runId: string,
    private readonly origin: Origin,
  ) {}

  add({ index, type, text }: ModelDelta): void {
    let draft = this.#drafts.get(index);
    if (!draft) {
      draft = { id: randomUUID(), type, text: '', unsent: '', unsaved: '', filter: new KeyFilter(this.keys) };
      this.#drafts.set(index, draft);
      this.session.feed.announce({ type: 'message_start', id: draft.id, itemType: type, runId: this.runId });
    }
    extend(draft, draft.filter.take(text));
    this.#sending.request();
    this.#saveTimer ??= setTimeout(() => this.#save(), limits.draftSaveMs);
  }

  /** What a reply that was cut has said, apart from its reasoning, and the entry that the last of it would become. */
  said(): { text: string; entryId?: string } {
    this.#release();
    const spoken = [...this.#drafts.values()].filter(({ type }) => type === 'assistant');
    return {
      text: spoken
        .map(({ text }) => text)
        .join('\n\n')
        .toWellFormed(),
      entryId: spoken.at(-1)?.id,
    };
  }

  textOf(id: string): string | undefined {
    const text = [...this.#drafts.values()].find((draft) => draft.id === id)?.text;
    return text?.slice(0, finishedLength(text));
  }

  /** The reply is whole. Gives the entry id that each part streamed under, by its index. */
  finish(partCount: number): (string | undefined)[] {
    this.#release();
    this.#send();
    const ids = Array.from({ length: partCount }, (_, index) => this.#drafts.get(index)?.id);
    for (const index of ids.keys()) this.#drafts.delete(index);
    this.discard();
    return ids;
  }

  /** The reply will not be finished, and people keep what there is. */
  keep(): void {
    this.#release();
    this.#send();
    const { runId, origin } = this;
    for (const { id, type, text } of this.#drafts.values()) {
      this.session.transcript.append({ type, text, runId, origin, partial: true }, id);
    }
    this.#clear();
  }

  /** Takes the streamed text off clients' screens, since another attempt will replace it. */
  discard(): void {
    for (const { id } of this.#drafts.values()) this.session.feed.announce({ type: 'message_discarded', id });
    this.#clear();
  }

  /** The filter holds back text that may be the start of a key. No more will come, so that text is safe. */
  #release(): void {
    for (const draft of this.#drafts.values()) extend(draft, draft.filter.rest());
  }

  #clear(): void {
    this.#drafts.clear();
    this.#sending.cancel();
    clearTimeout(this.#saveTimer);
    if (this.#hasSaved) this.session.journal.stage()?.deleteDrafts(this.session.id);
    this.#hasSaved = false;
  }

  #send(): void {
    for (const draft of this.#drafts.values()) {
      const length = finishedLength(draft.unsent);
      if (length === 0) continue;
      const text = draft.unsent.slice(0, length).toWellFormed();
      this.session.feed.announce({ type: 'message_delta', id: draft.id, text });
      draft.unsent = draft.unsent.slice(length);
    }
  }

  #save(): void {
    const { runId, origin, session } = this;
    for (const draft of this.#drafts.values()) {
      const { id: entryId, type, unsaved: text } = draft;
      if (text)
        session.journal.put('drafts', { seq: session.journal.nextSeq(), entryId, type, runId, origin, text });
      draft.unsaved = '';
    }
    this.#hasSaved = true;
    this.#saveTimer = undefined;
  }
}

function extend(draft: Draft, text: string): void {
  draft.text += text;
  draft.unsent += text;
  draft.unsaved += text;
}

/** The text's length, less a trailing half of a surrogate pair, which must wait for its other half. */
function finishedLength(text: string): number {
  return text.length - Number(/[\ud800-\udbff]/.test(text.slice(-1)));
}

/** Makes entries of the pieces that a lost Host had stored. */
export function keepStoredDrafts(session: SessionParts, pieces: DraftRow[]): void {
  if (pieces.length === 0) return;
  const joined = new Map<string, DraftRow>();
  for (const piece of pieces) {
    joined.set(piece.entryId, { ...piece, text: (joined.get(piece.entryId)?.text ?? '') + piece.text });
  }
  for (const { entryId, type, text, runId, origin } of joined.values()) {
    session.transcript.append({ type, text, runId, origin, partial: true }, entryId);
  }
  session.journal.stage()?.deleteDrafts(session.id);
}
