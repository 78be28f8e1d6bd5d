// The last changes to a history, for the habits of the model that will read it. A message that is changed
// has the same new form each time, by which its bytes are found again.
import { createHash } from 'node:crypto';
import type { Image } from '../../contract/common.ts';
import type { ModelMessage, ModelRequest } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { once } from '../estimate.ts';
import { nudge } from '../messages.ts';
import { isSameList } from '../reuse.ts';

/** Stands where a model must have spoken, and did not. */
const passing: ModelMessage = { role: 'assistant', parts: [{ type: 'assistant', text: 'Noted.' }] };

/** The history, in a form that this endpoint takes. */
export function messagesFor(
  { images = true, protocol, habits }: Endpoint,
  { messages }: ModelRequest,
): ModelMessage[] {
  let told = images ? messages : messages.map(withoutImages);
  if (protocol === 'openai-chat') told = liftToolImages(told);
  if (habits.needsShortCallIds) told = told.map(withShortIds);
  if (habits.takesTurnsStrictly) {
    told = told.flatMap((message, at, all) =>
      message.role === 'user' && at > 0 && all[at - 1]?.role !== 'assistant' ? [passing, message] : message,
    );
  }
  // A history that ends with the assistant asks for that message to go on, which many models refuse.
  return told.at(-1)?.role === 'assistant' ? [...told, nudge] : told;
}

const withShortIds = once((message: ModelMessage): ModelMessage => {
  const short = (id = ''): string =>
    /^[a-z\d]{9}$/i.test(id)
      ? id
      : createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
  if (message.role === 'user') return message;
  if (message.role === 'tool') return { ...message, toolId: short(message.toolId) };
  const parts = message.parts.map((part) =>
    part.type === 'tool' ? { ...part, toolId: short(part.toolId) } : part,
  );
  return { ...message, parts };
});

const withoutImages = once((message: ModelMessage): ModelMessage => {
  if (message.role === 'assistant' || !message.images?.length) return message;
  return {
    ...message,
    images: undefined,
    text: `${message.text}\n[An image is left out: you can't read images.]`,
  };
});

const textAlone = once(
  (message: ModelMessage): ModelMessage => Object.assign({}, message, { images: undefined }),
);

/** By the last result that has any of its images. */
const liftedForms = new WeakMap<ModelMessage, ModelMessage & { images: Image[] }>();

/** A chat tool result is only text, so its images follow the reply's last result, as the user's. */
function liftToolImages(messages: ModelMessage[]): ModelMessage[] {
  const told: ModelMessage[] = [];
  let lifted: Image[] = [];
  let source: ModelMessage | undefined;
  messages.forEach((message, at) => {
    if (message.role === 'tool' && message.images?.length) {
      lifted.push(...message.images);
      source = message;
      told.push(textAlone(message));
    } else {
      told.push(message);
    }
    if (!source || messages[at + 1]?.role === 'tool') return;
    let form = liftedForms.get(source);
    if (!form || !isSameList(form.images, lifted)) {
      form = { role: 'user', text: 'The images from the tool results above:', images: lifted };
      liftedForms.set(source, form);
    }
    told.push(form);
    [lifted, source] = [[], undefined];
  });
  return told;
}
