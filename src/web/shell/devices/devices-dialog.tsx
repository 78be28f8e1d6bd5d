import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { clientIdOf } from '../../../client/pairing.ts';
import { limits } from '../../../contract/limits.ts';
import { visible } from '../../session/text/visible.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { useRead } from '../../ui/use-read.ts';
import { FormDialog } from '../form-dialog.tsx';
import { setPreference } from '../preferences.ts';
import { Problem } from '../problems.tsx';
import { AddDevice } from './add-device.tsx';
import AddDirect, { changeAllowed } from './add-direct.tsx';
import { dropAddress, pendingKey } from './addresses.ts';
import { PairDialog } from './pair-dialog.tsx';
import { forget } from './pairings.ts';
import { type Device, useDevices } from './registry.ts';
import { DeviceLabel, statusOf } from './status.tsx';

/** Shows another dialog in this one's place. With nothing, it comes back. */
type Ask = (dialog?: ReactNode) => void;

/** The Devices that this browser reaches, and the clients that reach each of them. */
export default function DevicesDialog({ onClose }: { onClose(): void }): ReactNode {
  const devices = useDevices();
  const [asking, ask] = useState<ReactNode>();
  const [isResumed] = useState(sessionStorage.getItem(pendingKey) !== null);
  if (asking) return asking;
  return (
    <Dialog title="Devices" onClose={onClose}>
      <AddDevice onAdded={onClose} />
      <details className="devices-fold" open={isResumed}>
        <summary>Add a Device by its address and token</summary>
        {devices.some(({ id }) => !id) ? (
          <AddDirect onAdded={onClose} />
        ) : (
          <p>A relay's page reaches Devices only through that relay. Use a Host's own page for this.</p>
        )}
      </details>
      {devices.map((device) => (
        <section key={device.id} className="devices-card" aria-label={device.name}>
          <header className="devices-row">
            <h3 className="device-label">
              <DeviceLabel device={device} />
            </h3>
            {(device.pairing || device.address) && <Forget device={device} ask={ask} />}
          </header>
          {device.address && <p className="muted">{device.address}</p>}
          {device.isConnected && device.client && (
            <>
              <p className="muted">
                {statusOf(device)}
                {device.way === 'direct' && device.pairing && ', or by relay if that fails'}
              </p>
              <Clients device={device} client={device.client} ask={ask} />
            </>
          )}
        </section>
      ))}
    </Dialog>
  );
}

function Forget({ device, ask }: { device: Device; ask: Ask }): ReactNode {
  const { deviceId, pairing, address } = device;
  async function forgetAll(): Promise<void> {
    dropAddress(deviceId);
    // While the page's own Host is away the address stays allowed, which opens nothing without a token.
    if (address) await changeAllowed((all) => all.filter((it) => it !== address)).catch(console.warn);
    if (pairing) await forget(pairing);
    else setPreference(`name.${deviceId}`, '');
  }
  const dialog = (
    <FormDialog
      title={`Forget ${device.name}?`}
      verb="Forget"
      isDangerous
      onSubmit={forgetAll}
      onClose={() => ask()}
    >
      <p>
        This browser will need{' '}
        {address ? 'its address and token to reach it' : 'a new link to reach it by relay'}. Its Sessions and
        turns are not affected.
      </p>
      {pairing && statusOf(device) === 'Offline' && (
        <p>It is offline, so it will still list this browser. Revoke it under Devices on its own page.</p>
      )}
    </FormDialog>
  );
  return (
    <button type="button" className="quiet" onClick={() => ask(dialog)}>
      {device.id ? 'Forget' : 'Forget its relay'}
    </button>
  );
}

function Clients({ device, client, ask }: { device: Device; client: ProductClient; ask: Ask }): ReactNode {
  const [asked, askAgain] = useState({ client, pairing: device.pairing });
  // Clients come and go unannounced.
  useEffect(() => {
    const timer = setInterval(() => askAgain((last) => ({ ...last })), limits.projectRefreshMs);
    return () => clearInterval(timer);
  }, []);
  const { value, error } = useRead(
    useCallback(
      async () => ({
        ...(await asked.client.devices.list()),
        ownId: asked.pairing && (await clientIdOf(asked.pairing)),
      }),
      [asked],
    ),
  );
  if (!value) return <Problem error={error} />;
  const { clients, relay, ownId } = value;

  function confirmRevoke(clientId: string, name: string): void {
    const { pairing } = device;
    const isOwn = pairing && clientId === ownId;
    ask(
      <FormDialog
        title={`Revoke ${visible(name)}?`}
        verb="Revoke"
        isDangerous
        onSubmit={() => (isOwn ? forget(pairing) : client.devices.revoke(clientId))}
        onClose={() => ask()}
      >
        <p>
          {isOwn ? 'That is this browser. It' : 'It'} is cut off from the relay at once, and needs a new link
          to come back. Its turns go on.
        </p>
      </FormDialog>,
    );
  }

  return (
    <>
      <ul className="shell-list" aria-label="Paired clients">
        {clients.map(({ clientId, name, pairedAt, connected }) => (
          <li key={clientId} className="devices-row">
            <div>
              {visible(name)} {clientId === ownId && <span className="shell-tag">This browser</span>}
              <small>
                {connected ? 'Connected' : 'Not connected'} · paired {new Date(pairedAt).toLocaleDateString()}{' '}
                · <code>{clientId.slice(0, 8)}</code>
              </small>
            </div>
            <button type="button" className="danger" onClick={() => confirmRevoke(clientId, name)}>
              Revoke
            </button>
          </li>
        ))}
      </ul>
      <Problem error={error ?? relay?.error} />
      <button
        type="button"
        onClick={() =>
          ask(<PairDialog name={device.name} client={client} relayUrl={relay?.url} onClose={() => ask()} />)
        }
      >
        Pair another client
      </button>
    </>
  );
}
