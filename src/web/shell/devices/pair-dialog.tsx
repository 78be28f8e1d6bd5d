import { type ReactNode, useEffect, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { limits } from '../../../contract/limits.ts';
import { visible } from '../../session/text/visible.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { useAttempt } from '../problems.tsx';

interface PairDialogProps {
  name: string;
  client: ProductClient;
  /** The relay that the Device has, if any. */
  relayUrl?: string;
  onClose(): void;
}

interface Made {
  link: string;
  expiresAt: number;
  /** Its QR code, where true is dark. */
  modules: boolean[][];
}

/** Makes a link, and its QR code, for a phone or another browser. */
export function PairDialog({ name, client, relayUrl, onClose }: PairDialogProps): ReactNode {
  const [made, setMade] = useState<Made>();
  const { attempt, isPending, problem } = useAttempt();
  const [end, setEnd] = useState<string>();
  // A link is used, or ended by a revoke, unannounced.
  useEffect(() => {
    if (!made || end) return undefined;
    async function look({ expiresAt }: Made): Promise<void> {
      const { openLinks = [], clients } = await client.devices.list();
      if (openLinks.includes(expiresAt)) return;
      const paired = clients.findLast(({ pairedAt }) => pairedAt >= expiresAt - limits.pairingMs);
      setEnd(
        paired ? `✓ ${visible(paired.name)} is paired.` : 'The link has expired, or a revoke has ended it.',
      );
    }
    const timer = setInterval(() => look(made).catch(() => {}), limits.projectRefreshMs);
    return () => clearInterval(timer);
  }, [client, made, end]);

  async function make(form: FormData): Promise<void> {
    const field = (key: string): string | undefined => String(form.get(key)).trim() || undefined;
    const { encode } = await import('uqr');
    const { link, expiresAt } = await client.devices.pair({
      relayUrl: field('relay'),
      relayToken: field('token'),
    });
    setMade({ link, expiresAt, modules: encode(link, { border: 4 }).data });
  }

  return (
    // A new dialog gives the link the focus.
    <Dialog key={end ?? made?.link} title={`Pair a client with ${name}`} onClose={onClose}>
      {end ? (
        <>
          <p role="status">{end}</p>
          <div className="dialog-actions">
            <button type="button" className="primary" onClick={onClose}>
              Done
            </button>
          </div>
        </>
      ) : made ? (
        <Link {...made} onClose={onClose} />
      ) : (
        <form
          className="shell-form"
          onSubmit={(event) => {
            event.preventDefault();
            attempt(() => make(new FormData(event.currentTarget)));
          }}
        >
          <label>
            Relay
            <input
              name="relay"
              inputMode="url"
              placeholder="https://relay.example.com"
              required
              defaultValue={relayUrl}
            />
          </label>
          <label>
            The relay's token, if it has one. The Device remembers it
            <input name="token" type="password" autoComplete="off" />
          </label>
          <p className="muted">
            <code>troupe relay</code> runs one. It serves the page to the client, so use one that you trust.
          </p>
          {problem}
          <div className="dialog-actions">
            <button type="submit" className="primary" aria-busy={isPending}>
              Make a link
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}

function Link({ link, modules, onClose }: Made & { onClose(): void }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const { attempt, problem } = useAttempt();
  const squares = modules.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <div className="shell-form">
      <svg
        className="devices-code"
        viewBox={`0 0 ${modules.length} ${modules.length}`}
        role="img"
        aria-label="QR code of the link"
      >
        <path d={squares.join('')} />
      </svg>
      <div className="devices-row">
        <input aria-label="Link" readOnly value={link} onFocus={(event) => event.target.select()} />
        {isSecureContext && (
          <button
            type="button"
            onClick={() => attempt(() => navigator.clipboard.writeText(link).then(() => setCopied(true)))}
          >
            {isCopied ? '✓ Copied' : 'Copy'}
          </button>
        )}
      </div>
      {problem}
      <p>
        It works once, within {limits.pairingMs / 60_000} minutes.{' '}
        <strong>Whoever opens it can run commands as you.</strong>
      </p>
      <div className="dialog-actions">
        <button type="button" className="primary" onClick={onClose}>
          Done
        </button>
      </div>
    </div>
  );
}
