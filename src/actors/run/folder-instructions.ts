import { createHash } from 'node:crypto';
import type { LocalInstructions } from '../../tools/contribution.ts';
import { type Intent, pathsOf } from '../../tools/tool.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';

/** Gives the model a folder's own instructions when it works there, unless its context has them. */
export class FolderInstructions {
  /** Where the calls of the last reply worked. */
  readonly #paths = new Set<string>();
  #hasEdited = false;

  constructor(
    private readonly run: RunIdentity<SessionParts>,
    private readonly find: (paths: string[]) => LocalInstructions[],
  ) {}

  /** A search is no work in what it passes through. */
  noteCall(toolName: string, intent: Intent): void {
    if (intent.kind === 'shell' && intent.folder) this.#paths.add(intent.folder);
    if (intent.kind === 'edit' || toolName === 'read')
      for (const path of pathsOf(intent)) this.#paths.add(path);
    this.#hasEdited ||= intent.kind === 'edit';
  }

  /** Only once the model has replied, since a compaction before that may drop what has just joined. */
  forget(): void {
    this.#paths.clear();
    this.#hasEdited = false;
  }

  async join(): Promise<void> {
    const found = this.#paths.size > 0 ? this.find([...this.#paths]) : [];
    if (found.length === 0) return;
    const { session, runId } = this.run;
    const fresh = new Map(found.map((it) => [createHash('sha1').update(it.text).digest('base64'), it]));
    for (const entry of await session.transcript.entries()) {
      if (entry.type === 'notice') for (const hash of entry.instructions ?? []) fresh.delete(hash);
    }
    if (fresh.size === 0) return;
    const files = [...fresh.values()];
    const names = files.flatMap(({ name }) => name ?? []);
    const faults = files.flatMap(({ name, text }) => (name ? [] : text));
    const lead = `The user keeps these instructions for the files that you are now working on. For those files, follow them over the general ones.${this.#hasEdited ? ' You made your last changes before you had them: check those against them, and mend or take back what does not fit.' : ''}`;
    session.transcript.append({
      type: 'notice',
      text: [...(names.length > 0 ? [`Following ${names.join(', ')}.`] : []), ...faults].join('\n'),
      toModel: [...(names.length > 0 ? [lead] : []), ...files.map(({ text }) => text)].join('\n\n'),
      instructions: [...fresh.keys()],
      runId,
    });
  }
}
