import { type ReactNode, useCallback, useState } from 'react';
import type { Attachment, Image } from '../../../contract/index.ts';
import { faultText } from '../../ui/fault.tsx';
import { useRead } from '../../ui/use-read.ts';
import { usePane } from '../pane.ts';

export function Attachments({ attachments }: { attachments: Attachment[] }): ReactNode {
  const { client, sessionId } = usePane();
  return (
    <div className="images">
      {[...new Set(attachments.map(({ path }) => path))].map((path) => (
        <Picture key={path} id={path} read={() => client.sessions.readAttachment(sessionId, path)} />
      ))}
    </div>
  );
}

/** A thumbnail that a click enlarges. */
export function Picture({ id, read }: { id: string; read(): Promise<Image> }): ReactNode {
  const [isLarge, setLarge] = useState(false);
  const { value, error } = useRead(
    useCallback(async () => {
      const { mediaType, data } = await read();
      return `data:${mediaType};base64,${data}`;
    }, [id]),
  );
  return (
    <button type="button" className="picture" aria-pressed={isLarge} onClick={() => setLarge(!isLarge)}>
      {value ? <img src={value} alt="Attachment" /> : error ? faultText(error) : 'Loading…'}
    </button>
  );
}
