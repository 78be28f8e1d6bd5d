import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Entry } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import { headAndTail } from '../../contract/text.ts';
import { nudge, toMessages } from '../../providers/messages.ts';
import type { ModelContext } from '../context-images.ts';
import { isSpoken } from '../run/cut.ts';
import { render } from '../run/summary-request.ts';
import type { OutsideAgent } from './agent.ts';

/** What the agent has yet to hear: what this Run asks, after any history that it missed. */
export function promptFor(
  { knownEntryId, takesImages, launch }: OutsideAgent,
  { entries, images }: ModelContext,
  runId: string,
): { prompt: ContentBlock[]; notices: string[] } {
  const unheard = entries.slice(entries.findIndex(({ id }) => id === knownEntryId) + 1);
  // An earlier Run's Input is only history, even unanswered: it may have been acted on.
  const isAsked = (it: Entry): boolean =>
    it.type === 'tool' ? !!it.tool.check : it.type === 'user' || it.type === 'notice';
  const firstAsked = unheard.findLastIndex((it) => !isAsked(it) || it.runId !== runId) + 1;
  const missed = unheard.slice(0, firstAsked).filter(isSpoken).map(render).join('\n\n');
  const reader = { provider: launch.name, model: '', replayReasoning: false };
  const asked = toMessages(unheard.slice(firstAsked), reader, images).filter((it) => it.role === 'user');

  const blocks = (asked.length > 0 ? asked : [nudge]).flatMap(({ text, images = [] }): ContentBlock[] => [
    { type: 'text', text },
    ...images.map(({ mediaType, data }) => ({ type: 'image', mimeType: mediaType, data }) as const),
  ]);
  const prompt = blocks.filter(({ type }) => takesImages || type !== 'image');
  const notices =
    prompt.length < blocks.length ? [`"${launch.name}" takes no images, so it was sent none.`] : [];
  if (missed) {
    const history = headAndTail(missed, limits.outsideHistoryLength);
    const text = `This part of the conversation came before, and you have not seen it. It is a record, so do none of it again.\n<conversation>\n${history}\n</conversation>\n\n`;
    prompt.unshift({ type: 'text', text });
    const cause = knownEntryId ? 'missed a part of this conversation' : 'was started in mid-conversation';
    notices.push(`"${launch.name}" ${cause}. It was given the history as text, with long parts shortened.`);
  }
  return { prompt, notices };
}
