// The bytes of a conversation's last request, so that the next encodes only what is new in it.
// A message or an image is known by its object, which is never changed.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Image } from '../contract/common.ts';
import { limits } from '../contract/limits.ts';
import type { ModelMessage, ModelRequest } from '../contract/model.ts';
import type { Habits } from './habits.ts';
import type { Body } from './http.ts';
import { isBlank, nudge } from './messages.ts';
import { Reuse, startsWith } from './reuse.ts';

/** A message in one protocol's form. */
export type MessageWriter = (message: ModelMessage, habits: Habits) => object;

/** A long text, or an image, which a mark stands for until the request is sent. */
type Long = Image | Exclude<ModelMessage, { role: 'assistant' }>;

/** Neighbouring messages, each after its comma. They are joined, since each piece of a body costs a write. */
interface Block {
  messages: ModelMessage[];
  pieces: (Buffer | Long)[];
}

const blockLength = 16;
/** A shorter text is encoded in less time than a piece of its own would take to send. */
const longText = 2048;

/** Takes the long strings out of messages, so that what encodes those has little to do, and puts them back. */
export class Marks {
  /** No text can hold it, since it is never sent. */
  readonly #word = randomUUID().replaceAll('-', '');
  readonly #longs: Long[] = [];

  withoutImages(message: ModelMessage): ModelMessage {
    if (message.role === 'assistant' || !message.images?.length) return message;
    return { ...message, images: message.images.map((image) => ({ ...image, data: this.#mark(image) })) };
  }

  withoutLongs(message: ModelMessage): ModelMessage {
    const light = this.withoutImages(message);
    if (message.role === 'assistant' || message.text.length < longText || isBlank(message.text)) return light;
    return Object.assign({}, light, { text: this.#mark(message) });
  }

  /** Cuts JSON at its marks. */
  split(json: string): (string | Long)[] {
    if (this.#longs.length === 0) return [json];
    const [start = '', ...rest] = json.split(this.#word);
    const pieces: (string | Long)[] = [start];
    for (const piece of rest) {
      const [mark = '', index, slashes = ''] = /^(\d+)(\\+)"/.exec(piece) ?? [];
      const long = this.#longs[Number(index)];
      if (!long) throw new Error('A part of the request was changed while it was being written.');
      pieces.push(
        slashes.length === 1 ? long : nested(textOf(long), slashes.length),
        piece.slice(mark.length),
      );
    }
    return pieces;
  }

  /** It ends in a quote, whose backslashes tell how deep in JSON it has come to lie. */
  #mark(long: Long): string {
    return `${this.#word}${this.#longs.push(long) - 1}"`;
  }
}

class Written {
  size = 0;
  #form: [MessageWriter, Habits] | undefined;
  #blocks: Block[] = [];
  readonly #longs = new Reuse<Long, Buffer>();

  list(messages: ModelMessage[], write: MessageWriter, habits: Habits): Body {
    const last = this.#form?.[0] === write && isDeepStrictEqual(this.#form[1], habits) ? this.#blocks : [];
    const blocks: Block[] = [];
    const pieces: Block['pieces'] = [];
    for (let start = 0; start < messages.length; start += blockLength) {
      const block = blockOf(messages.slice(start, start + blockLength), last[blocks.length], write, habits);
      blocks.push(block);
      pieces.push(...block.pieces);
    }
    [this.#form, this.#blocks] = [[write, habits], blocks];
    return this.#encode(pieces);
  }

  fill(json: string, marks: Marks): Body {
    this.#blocks = [];
    return this.#encode(marks.split(json));
  }

  #encode(pieces: (string | Buffer | Long)[]): Body {
    this.size = 0;
    const body = pieces.map((piece) => {
      if (typeof piece === 'string') return piece;
      const bytes = Buffer.isBuffer(piece)
        ? piece
        : this.#longs.keep(piece, this.#longs.find(piece) ?? Buffer.from(escaped(textOf(piece))));
      this.size += bytes.length;
      return bytes;
    });
    this.#longs.end();
    return body;
  }
}

function blockOf(
  messages: ModelMessage[],
  last: Block | undefined,
  write: MessageWriter,
  habits: Habits,
): Block {
  const begun = last && startsWith(messages, last.messages) ? last : { messages: [], pieces: [] };
  if (begun.messages.length === messages.length) return begun;
  const marks = new Marks();
  const added = messages.slice(begun.messages.length).map((it) => write(marks.withoutImages(it), habits));
  const more = marks.split(`,${JSON.stringify(added).slice(1, -1)}`);
  const pieces = [...begun.pieces, ...more.map((it) => (typeof it === 'string' ? Buffer.from(it) : it))];
  return { messages, pieces: messages.length === blockLength ? joined(pieces) : pieces };
}

function joined(pieces: Block['pieces']): Block['pieces'] {
  const groups: (Buffer[] | Long)[] = [];
  for (const piece of pieces) {
    const last = groups.at(-1);
    if (!Buffer.isBuffer(piece)) groups.push(piece);
    else if (Array.isArray(last)) last.push(piece);
    else groups.push([piece]);
  }
  return groups.map((group) => (Array.isArray(group) ? Buffer.concat(group) : group));
}

function textOf(long: Long): string {
  return 'data' in long ? long.data : long.text;
}

/** As it stands between quotes in JSON. Base64 is looked through, which spares a copy. */
function escaped(text: string): string {
  return /[^\w+/=]/.test(text) ? JSON.stringify(text).slice(1, -1) : text;
}

/** For JSON inside a string of JSON, where a quote has that many backslashes. */
function nested(text: string, slashes: number): string {
  return slashes < 1 ? text : nested(escaped(text), (slashes - 1) / 2);
}

/**
 * By a conversation's first message, so that its bytes go when its Session lets go of that. When the newer
 * half is full, the older is dropped whole, since what a WeakMap holds can't be listed.
 */
let [older, newer] = [new WeakMap<ModelMessage, Written>(), new WeakMap<ModelMessage, Written>()];
let newerSize = 0;

function withWritten({ messages }: ModelRequest, make: (written: Written) => Body): Body {
  const key = messages.find((message) => message !== nudge);
  if (!key) return make(new Written());
  const written = newer.get(key) ?? older.get(key) ?? new Written();
  if (newer.delete(key)) newerSize -= written.size;
  older.delete(key);
  const body = make(written);
  const half = limits.keptRequestBytes / 2;
  if (written.size > half) return body;
  if (newerSize + written.size > half) [older, newer, newerSize] = [newer, new WeakMap(), 0];
  newer.set(key, written);
  newerSize += written.size;
  return body;
}

/** The items of a JSON array, without its brackets: the system prompt, and then `messages`, which are the request's. */
export function writeMessages(
  request: ModelRequest,
  messages: ModelMessage[],
  write: MessageWriter,
  habits: Habits,
): Body {
  const [first, ...rest] = withWritten(request, (written) => written.list(messages, write, habits));
  const { system } = request;
  if (isBlank(system)) return first ? [(first as Buffer).subarray(1), ...rest] : [];
  return [JSON.stringify({ role: 'system', content: system.toWellFormed() }), first ?? '', ...rest];
}

/** `json` is that request, as it was written with those marks in its messages. */
export function fillMarks(request: ModelRequest, json: string, marks: Marks): Body {
  return withWritten(request, (written) => written.fill(json, marks));
}
