import { type ReactNode, useEffect, useState } from 'react';
import { visible } from '../session/text/visible.ts';
import { faultText } from '../ui/fault.tsx';
import { useDevice, useIsConnected } from './device-context.tsx';
import { isKeptInMemory } from './devices/vault.ts';
import { usePreference } from './preferences.ts';

/** A screen with one thing to say. */
export function Notice({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <section className="shell-notice">
      <img src="/favicon.svg" alt="" width="40" height="40" />
      <h1>{title}</h1>
      {children}
    </section>
  );
}

export function ConnectionBanner(): ReactNode {
  const { id, name } = useDevice();
  if (useIsConnected()) return null;
  return (
    <p className="shell-banner" role="alert">
      <span>
        <strong>{id ? `${name} is offline` : 'The Host is lost'}. Reconnecting…</strong> What you see may be
        out of date. If it has stopped, run <code>{id ? 'troupe daemon start' : 'troupe web'}</code>
        {id && ' there'}.
      </span>
    </p>
  );
}

let showLate: ((text: string) => void) | undefined;

/** Shows how an action went whose dialog, card or screen is gone by now. */
export function tellLate(error: unknown): void {
  showLate?.(faultText(error));
}

export function LateFailure(): ReactNode {
  const [text, setText] = useState('');
  useEffect(() => {
    showLate = setText;
  }, []);
  if (!text) return null;
  return (
    <p className="shell-banner" role="alert">
      <span>{visible(text)}</span>
      <button type="button" onClick={() => setText('')}>
        Dismiss
      </button>
    </p>
  );
}

/** A relay's page works without TLS, since the sealing is libsodium's and not the browser's. */
export function PlainHttpBanner(): ReactNode {
  const [isKnown, setKnown] = usePreference('knowsNoTls');
  if (isKnown || !isKeptInMemory()) return null;
  return (
    <p className="shell-banner">
      <span>
        <strong>This page came without TLS.</strong> It forgets its pairing at a reload, since somebody else
        could serve it next
        {isSecureContext ? '' : ', and anybody on this network could change it'}. Put the relay behind HTTPS.
      </span>
      <button type="button" onClick={() => setKnown('yes')}>
        Got it
      </button>
    </p>
  );
}
