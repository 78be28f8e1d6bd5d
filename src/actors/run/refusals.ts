// A server that refuses one tool or one old message would refuse every later request of the Session too.
// So the part that it blames is sent in a plainer form from then on.
import { type Entry, modelText } from '../../contract/entry.ts';
import type { ModelFailure, ModelRequest, ToolDescriptor } from '../../contract/model.ts';
import { isSameList } from '../../providers/reuse.ts';
import { plainTool } from '../../providers/schema.ts';
import type { SessionParts } from '../session-parts.ts';
import { isSpoken } from './cut.ts';
import type { Route } from './route.ts';

interface Changes {
  /** The id of the last entry that is retold as text. */
  retoldUpTo?: string;
  /** The names of the tools whose schemas are sent as text, and of those that are not sent. */
  plainTools: string[];
  leftOutTools: string[];
}

/** What a Session changes for one model. Changes that did not help are dropped again. */
export class Refusals {
  #proven: Changes = { plainTools: [], leftOutTools: [] };
  #changes = this.#proven;
  #lastEntryId: string | undefined;
  #retold: { from: Entry[]; entry: Entry } | undefined;
  readonly #plain = new WeakMap<ToolDescriptor, ToolDescriptor>();

  entries(entries: Entry[]): Entry[] {
    this.#lastEntryId = entries.at(-1)?.id;
    const { retoldUpTo } = this.#changes;
    const count = retoldUpTo ? entries.findIndex(({ id }) => id === retoldUpTo) + 1 : 0;
    if (count === 0) return entries;
    const from = entries.slice(0, count);
    if (!this.#retold || !isSameList(from, this.#retold.from)) this.#retold = { from, entry: retold(from) };
    return [this.#retold.entry, ...entries.slice(count)];
  }

  tools(tools: ToolDescriptor[]): ToolDescriptor[] {
    const { plainTools, leftOutTools } = this.#changes;
    if (plainTools.length === 0) return tools;
    return tools.flatMap((tool) => {
      if (leftOutTools.includes(tool.name)) return [];
      if (!plainTools.includes(tool.name)) return tool;
      const plain = this.#plain.get(tool) ?? plainTool(tool);
      this.#plain.set(tool, plain);
      return plain;
    });
  }

  noteReply(): void {
    this.#proven = this.#changes;
  }

  /** Says what it changes for the next attempt, if anything is left to change. */
  noteRefusal({ blames }: ModelFailure, { tools }: ModelRequest): string | undefined {
    const changes = this.#changes;
    if (blames?.part === 'history' && changes.retoldUpTo !== this.#lastEntryId) {
      this.#changes = { ...changes, retoldUpTo: this.#lastEntryId };
      return 'The Session goes on, and gives this model the conversation so far as one text.';
    }
    if (blames?.part === 'tools') {
      const { name } = blames;
      const suspects = (name ? [name] : tools.map((it) => it.name)).filter(
        (it) => !changes.plainTools.includes(it),
      );
      if (suspects.length > 0) {
        this.#changes = { ...changes, plainTools: [...changes.plainTools, ...suspects] };
        return `The Session goes on, and gives this model ${name ? `the schema of ${name}` : "the tools' schemas"} as text.`;
      }
      if (name) {
        this.#changes = { ...changes, leftOutTools: [...changes.leftOutTools, name] };
        return `The Session goes on without offering this model ${name}.`;
      }
    }
    this.#changes = this.#proven;
    return undefined;
  }
}

/** They last while the Session is loaded. After that, a refusal costs one more request. */
const known = new WeakMap<SessionParts, Map<string, Refusals>>();

export function refusalsOf(session: SessionParts, { provider, model }: Route): Refusals {
  const byModel = known.get(session) ?? new Map<string, Refusals>();
  const key = `${provider.name}\n${model}`;
  const refusals = byModel.get(key) ?? new Refusals();
  known.set(session, byModel.set(key, refusals));
  return refusals;
}

/** One message with all that was said and done, which no rule on roles, calls or reasoning can refuse. */
function retold(entries: Entry[]): Entry {
  const { id, parentId, depth, at } = entries.at(-1) as Entry;
  const pieces = entries.flatMap((entry) => {
    if (!isSpoken(entry)) return entry.type === 'notice' && entry.toModel ? `[note]\n${entry.toModel}` : [];
    const call = entry.type === 'tool' ? ` ${entry.tool.name} ${JSON.stringify(entry.tool.input)}` : '';
    return `[${entry.type}${call}]\n${modelText(entry)}`;
  });
  const text = `This is our conversation so far, in which you are the assistant. Go on from its end, and call tools as usual.\n\n<conversation>\n${pieces.join('\n\n')}\n</conversation>`;
  const attachments = entries.flatMap((entry) => ('attachments' in entry && entry.attachments) || []);
  return { id, parentId, depth, at, type: 'user', text, attachments };
}
