import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Item, Params, TextPage } from '../../../contract/index.ts';
import { type Pane, usePane } from '../pane.ts';
import { shortNumber } from '../text/visible.ts';

interface Props {
  item: Item;
  /** Another part than the item's text, with what the item has of it. */
  part?: { name: Params<'sessions.readItem'>['part']; start: string; isCut: boolean };
  children(text: string): ReactNode;
}

/** The start of a long text, and a button for each further page. */
export function Paged({ item, part, children }: Props): ReactNode {
  const { client, sessionId, attempt } = usePane();
  const [pages, setPages] = useState<TextPage>();
  const [isReading, setReading] = useState(false);
  const streamed = useStreamed(item);
  const total = part ? pages?.totalLength : item.totalLength;
  const text = pages?.text ?? part?.start ?? streamed.text;
  const isCut = total === undefined ? part?.isCut : text.length < total;

  async function readMore(): Promise<void> {
    setReading(true);
    const read = (offset: number): Promise<TextPage> =>
      client.sessions.readItem(sessionId, item.id, { part: part?.name, offset });
    try {
      const page = await read(pages?.text.length ?? 0);
      if (!pages) setPages(page);
      // Pages of two versions are never joined.
      else
        setPages(
          page.revision === pages.revision ? { ...page, text: pages.text + page.text } : await read(0),
        );
    } finally {
      setReading(false);
    }
  }

  return (
    <>
      {children(text)}
      {isCut && !streamed.isFollowing && (
        <button type="button" className="more" disabled={isReading} onClick={() => attempt(readMore)}>
          {total
            ? `Show more (${shortNumber(total - text.length)} characters left)`
            : `Show the whole ${part?.name}`}
        </button>
      )}
    </>
  );
}

/** A view holds only a text's start. Of one that was seen streaming, the rest is read as it comes, and stays. */
function useStreamed(item: Item): { text: string; isFollowing: boolean } {
  const { client, sessionId } = usePane();
  const [read, setRead] = useState<{ text: string; failedAt?: Item }>({ text: '' });
  const [wasStreaming] = useState(item.streaming === true);
  const isReading = useRef(false);
  const text = read.text.startsWith(item.text) ? read.text : item.text;
  // After a failure, the next change tries again.
  const isFollowing = wasStreaming && read.failedAt !== item;
  useEffect(() => {
    if (!isFollowing || isReading.current || text.length >= item.totalLength) return;
    isReading.current = true;
    void client.sessions
      .readItem(sessionId, item.id, { offset: text.length })
      .catch(() => undefined)
      .then((page) => {
        isReading.current = false;
        setRead(page?.text ? { text: text + page.text } : { text, failedAt: item });
      });
  }, [client, sessionId, item, text, read, isFollowing]);
  return { text, isFollowing };
}

export async function wholeText({ client, sessionId }: Pane, item: Item): Promise<string> {
  let { text } = item;
  while (text.length < item.totalLength)
    text += (await client.sessions.readItem(sessionId, item.id, { offset: text.length })).text;
  return text;
}
