import { type ReactNode, useState } from 'react';
import type { RunSummary } from '../../../contract/index.ts';
import { SetUpDialog } from '../../shell/provider-setup.tsx';
import { withoutTerminalAdvice } from '../../shell/setup/wording.ts';
import { faultText } from '../../ui/fault.tsx';
import { usePane } from '../pane.ts';

type RunError = NonNullable<RunSummary['error']>;

const mends: Partial<Record<RunError['kind'], string>> = {
  auth: 'Replace the key',
  credential_unavailable: 'Enter a key',
  network: 'Check its address',
  config: 'Set up a provider',
};

/** Why a turn failed and, where its provider's set-up is the cause, the way to mend that. */
export function RunFault({ error: { kind, message } }: { error: RunError }): ReactNode {
  const { client } = usePane();
  const [isOpen, setOpen] = useState(false);
  const said = withoutTerminalAdvice(message);
  // By the message, since it may be a fallback, or the Session may have another by now.
  const provider = /(?:provider|for) "([^"]+)"/.exec(message)?.[1];
  const mend = said !== message && mends[kind];
  const start = kind === 'config' && provider ? { models: provider } : { form: provider };
  return (
    <>
      <p className="verbatim">{faultText(mend ? said : message)}</p>
      {mend && (
        <p>
          <button type="button" onClick={() => setOpen(true)}>
            {'models' in start ? 'Choose a model' : mend}
          </button>
        </p>
      )}
      {isOpen && <SetUpDialog client={client} start={start} onClose={() => setOpen(false)} />}
    </>
  );
}
