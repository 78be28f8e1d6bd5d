// What the page shows in place of a Device: why there is none, and what to do.
import { useSelector } from '@xstate/react';
import type { ReactNode } from 'react';
import { hasCode } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { faultText } from '../../ui/fault.tsx';
import { onDemand } from '../../ui/on-demand.tsx';
import { Notice } from '../notices.tsx';
import { AddDevice } from './add-device.tsx';
import { invitation } from './invitation.ts';
import { forget } from './pairings.ts';
import { type Device, useDevices } from './registry.ts';

const AddDirect = onDemand(() => import('./add-direct.tsx'));

const Cause = ({ error }: { error: unknown }): ReactNode => <p>{faultText(error)}</p>;

export function NothingPaired(): ReactNode {
  return (
    <Notice title="No Device is paired with this browser">
      <p>On the machine where your code is, run this. Then scan its QR code, or open its link here.</p>
      <pre>troupe pair --relay {location.origin}</pre>
      <AddDevice />
    </Notice>
  );
}

/** The link that the page was opened by, until it has paired this browser. */
export function Invited(): ReactNode {
  const error = useSelector(invitation, ({ context }) => context.error);
  const hasDevices = useDevices().length > 0;
  const dismiss = (): void => invitation.send({ type: 'link.dismissed' });
  const wayBack = hasDevices && (
    <button type="button" className="quiet" onClick={dismiss}>
      Back to your Devices
    </button>
  );
  if (!error) return <Notice title="Pairing this browser…" />;
  if (hasCode(error, 'host_unavailable')) {
    return (
      <Notice title="The Device is offline">
        <Offline />
        <p className="muted">Leave this page open. It pairs by itself once the Device is back.</p>
        {wayBack}
      </Notice>
    );
  }
  const isSpent = hasCode(error, 'unauthorized');
  const isCut = hasCode(error, 'invalid_params');
  return (
    <Notice
      title={
        isSpent
          ? 'This link was used, or has expired'
          : isCut
            ? 'This link is not whole'
            : "This link can't be used"
      }
    >
      {isSpent && <p>A link works once, within {limits.pairingMs / 60_000} minutes.</p>}
      {isCut && <p>A part of it was lost on the way here. Copy all of it, or scan its QR code.</p>}
      {!isSpent && !isCut && <Cause error={error} />}
      <NewLink onAdded={dismiss} />
      {wayBack}
    </Notice>
  );
}

/** Why a Device has no client. */
export function ClosedDevice({ device }: { device: Device }): ReactNode {
  const { id, name, error, pairing, address } = device;
  if (!error) return <p className="shell-notice shell-late muted">Connecting…</p>;
  if (address && hasCode(error, 'unauthorized')) {
    return (
      <Notice title={`${name} needs its token`}>
        <p>It is at {address}.</p>
        <AddDirect known={address} />
      </Notice>
    );
  }
  if (hasCode(error, 'unauthorized')) {
    return id && pairing ? (
      <Notice title="This browser is no longer paired">
        <p>{name} has revoked it. Your drafts are kept.</p>
        <NewLink />
        <button type="button" className="quiet" onClick={() => forget(pairing)}>
          Forget this Device
        </button>
      </Notice>
    ) : (
      <Notice title="This page needs a new link">
        <p>{error.message} On the Host's machine, run:</p>
        <pre>troupe web</pre>
        <p className="muted">It opens a link with the current token, and this tab then carries on.</p>
      </Notice>
    );
  }
  if (hasCode(error, 'host_unavailable')) {
    return id ? (
      <Notice title={`${name} is offline`}>
        <Offline />
        <p className="muted">
          This page carries on once it is back.
          {pairing && ' If it is running, it may have revoked this browser: pair it again under Devices.'}
        </p>
      </Notice>
    ) : (
      <Notice title="The Host can't be reached">
        <p>{error.message} To start it and get its link, run:</p>
        <pre>troupe web</pre>
        <p className="muted">This page keeps trying.</p>
      </Notice>
    );
  }
  return (
    <Notice title="This page can't connect">
      <Cause error={error} />
      <button type="button" className="primary" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}

function Offline(): ReactNode {
  return (
    <>
      <p>It may be asleep, or the network may be down. If its Host has stopped, run this on it:</p>
      <pre>troupe daemon start</pre>
    </>
  );
}

function NewLink({ onAdded }: { onAdded?(): void }): ReactNode {
  return (
    <>
      <p>For a new link, run on the Device:</p>
      <pre>troupe pair</pre>
      <AddDevice onAdded={onAdded} />
    </>
  );
}
