import type { ReactNode } from 'react';
import { describeReceipt, isWorrying, receiptLists } from '../../../client/receipt.ts';
import type { Receipt } from '../../../contract/index.ts';
import { Fold } from '../text/fold.tsx';
import { visible } from '../text/visible.ts';

/** What the Host saw a Run do, in a line that opens to the lists. */
export function ReceiptFold({ receipt }: { receipt: Receipt }): ReactNode {
  const line = describeReceipt(receipt);
  if (!line) return null;
  const { files, commands } = receiptLists(receipt);
  return (
    <Fold
      className={isWorrying(receipt) ? 'receipt worrying' : 'receipt'}
      summary={<span>{visible(line)}</span>}
    >
      <List title="Files" lines={files} />
      <List title="Commands" lines={commands} />
    </Fold>
  );
}

function List({ title, lines }: { title: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <>
      <b>{title}</b>
      <ul aria-label={title}>
        {lines.map((line, at) => (
          <li key={at}>{visible(line)}</li>
        ))}
      </ul>
    </>
  );
}
