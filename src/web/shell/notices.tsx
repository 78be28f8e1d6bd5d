import { useSelector } from '@xstate/react';
import type { ReactNode } from 'react';
import { TroupeError } from '../../client/index.ts';
import type { Device } from './device.ts';
import { useIsConnected } from './device-context.tsx';

/** A screen with one thing to say. */
export function Notice({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="shell-notice">
      <img src="/favicon.svg" alt="" width="40" height="40" />
      <h1>{title}</h1>
      {children}
    </section>
  );
}

/** Why a Device has no client, and what to do about it. */
export function ClosedDevice({ device }: { device: Device }): ReactNode {
  const error = useSelector(device.actor, ({ context }) => context.error);
  if (!error) return <p className="shell-notice shell-late muted">Connecting…</p>;
  const code = error instanceof TroupeError ? error.code : undefined;
  if (code === 'unauthorized') {
    return (
      <Notice title="This page needs a new link">
        <p>{error.message} On the Host's machine, run:</p>
        <pre>troupe web</pre>
        <p className="muted">It opens a link with the current token, and this tab then carries on.</p>
      </Notice>
    );
  }
  if (code === 'host_unavailable') {
    return (
      <Notice title="The Host can't be reached">
        <p>{error.message} To start it and get its link, run:</p>
        <pre>troupe web</pre>
        <p className="muted">This page keeps trying.</p>
      </Notice>
    );
  }
  return (
    <Notice title="This page can't connect">
      <p>{error.message}</p>
      <button type="button" className="primary" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}

export function ConnectionBanner(): ReactNode {
  if (useIsConnected()) return null;
  return (
    <p className="shell-banner" role="alert">
      <span>
        <strong>The Host is lost. Reconnecting…</strong> What you see may be out of date. If it has stopped,
        run <code>troupe web</code>.
      </span>
    </p>
  );
}
