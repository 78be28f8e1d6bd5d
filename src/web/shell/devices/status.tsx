import type { ReactNode } from 'react';
import { hasCode } from '../../../contract/errors.ts';
import { hrefOf } from '../route.ts';
import { StatusMark } from '../session-link.tsx';
import { type Device, useDevices } from './registry.ts';

export function statusOf({ id, address, isConnected, client, error, way }: Device): string {
  if (isConnected) return way === 'relay' ? 'Connected by relay' : 'Connected directly';
  if (client || hasCode(error, 'host_unavailable')) return 'Offline';
  if (hasCode(error, 'unauthorized')) return address ? 'Needs its token' : id ? 'Revoked' : 'Needs a link';
  return error ? 'Refused' : 'Connecting…';
}

/** A Device's light and name, and its trouble in words. */
export function DeviceLabel({ device }: { device: Device }): ReactNode {
  const status = statusOf(device);
  return (
    <>
      {device.isConnected ? (
        <span className="device-light" data-on role="img" aria-label={status} title={status} />
      ) : (
        <span className="device-light" />
      )}
      <span className="shell-clip">{device.name}</span>
      {!device.isConnected && <small className="device-trouble">{status}</small>}
    </>
  );
}

/** Leads to each Device's start screen, also where the sidebar is out of sight. The page's own needs none. */
export function DeviceTabs({ current }: { current: string }): ReactNode {
  const devices = useDevices();
  if (devices.every(({ id }) => !id)) return null;
  return (
    <nav className="device-tabs" aria-label="Devices">
      {devices.map((device) => (
        <a
          key={device.id}
          className="device-label"
          href={hrefOf({ device: device.id })}
          aria-current={device.id === current ? 'page' : undefined}
        >
          <DeviceLabel device={device} />
          {device.listing?.busy.some(({ status }) => status === 'waiting') && <StatusMark status="waiting" />}
        </a>
      ))}
    </nav>
  );
}
