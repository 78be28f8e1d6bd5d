import { memo, type ReactNode, use, useEffect, useState } from 'react';
import { limits } from '../../../contract/limits.ts';
import { tellLate } from '../../shell/notices.tsx';
import { fetchedOnce } from '../../ui/on-demand.tsx';
import { PaneContext } from '../pane.ts';
import { ScrollingPre } from './scrolling-pre.tsx';

const fetchHighlighter = fetchedOnce(() => import('./highlight.ts'));

interface Highlighted {
  text: string;
  nodes: ReactNode;
}

/** Code that is still growing is coloured at most this often, and its newest part is plain meanwhile. */
const highlightMs = 200;

export const Code = memo(({ text, language }: { text: string; language?: string }): ReactNode => {
  const [done, setDone] = useState<Highlighted>();
  const isStale = Boolean(language) && done?.text !== text && text.length <= limits.itemLength;
  const [isResting, setResting] = useState(false);
  useEffect(() => {
    if (!isStale || isResting) return;
    setResting(true);
    fetchHighlighter().then(
      ({ highlight }) => {
        setDone({ text, nodes: highlight(text, language as string) });
        setTimeout(setResting, highlightMs, false);
      },
      // With the Host away it can't be loaded, and plain code will do.
      () => {},
    );
  }, [isStale, isResting, text, language]);
  const start = done && text.startsWith(done.text) ? done : undefined;
  return (
    <figure className="code">
      <figcaption>
        {language}
        <CopyButton label="Copy code" read={() => text} />
      </figcaption>
      <ScrollingPre>
        <code>
          {start?.nodes}
          {text.slice(start?.text.length)}
        </code>
      </ScrollingPre>
    </figure>
  );
});

export function CopyButton({ label, read }: { label: string; read(): string | Promise<string> }): ReactNode {
  // A prompt may be shown outside any pane.
  const attempt = use(PaneContext)?.attempt ?? ((action: () => Promise<void>) => action().catch(tellLate));
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    if (!isSecureContext)
      throw new Error('A browser lets only an HTTPS or local page copy. Select the text.');
    await navigator.clipboard.writeText(await read());
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }
  return (
    <button type="button" className="quiet" aria-label={label} onClick={() => attempt(copy)}>
      {isCopied ? '✓ Copied' : 'Copy'}
    </button>
  );
}
