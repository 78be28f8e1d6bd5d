import { useSelector } from '@xstate/react';
import { createContext, type ReactNode, use, useMemo } from 'react';
import type { ProductClient } from '../../client/index.ts';
import type { Listing } from './devices/device-machine.ts';
import type { Device } from './devices/registry.ts';

/** A Device that has a client. It is a new object whenever the Device's lists change. */
export interface OpenDevice extends Listing {
  id: string;
  name: string;
  client: ProductClient;
}

const Context = createContext<OpenDevice | undefined>(undefined);

interface WithDeviceProps {
  device: Device;
  /** Shown while it has no client. */
  fallback?: ReactNode;
  children: ReactNode;
}

export function WithDevice({
  device: { id, name, client, listing },
  fallback,
  children,
}: WithDeviceProps): ReactNode {
  const open = useMemo(
    () => client && listing && { id, name, client, ...listing },
    [id, name, client, listing],
  );
  return open ? <Context value={open}>{children}</Context> : fallback;
}

export function useDevice(): OpenDevice {
  return use(Context) as OpenDevice;
}

export function useIsConnected(): boolean {
  return useSelector(useDevice().client.connection, (now) => now.matches('connected'));
}
