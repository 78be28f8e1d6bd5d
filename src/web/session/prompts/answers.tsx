import type { ReactNode } from 'react';
import type { InteractionResponse } from '../../../contract/index.ts';

/** What a card gives to either kind of prompt. */
export interface Answering {
  asker: ReactNode;
  /** An answer is on its way. */
  isPending: boolean;
  /** Why the last one failed. */
  problem: ReactNode;
  /** It gets all that is typed in the prompt, at each change. */
  onType(text: string): void;
  /** `isTextSent` says whether the response carries what was typed. */
  respond(response: InteractionResponse, isTextSent: boolean): void;
}

/** Follows the last line of what is asked, and takes one answer at a time. */
export function Answers({ answering, children }: { answering: Answering; children: ReactNode }): ReactNode {
  return (
    <>
      <div className="prompt-more" aria-hidden>
        ↓ More below
      </div>
      <fieldset className="prompt-foot" disabled={answering.isPending}>
        {answering.problem}
        {children}
      </fieldset>
    </>
  );
}
