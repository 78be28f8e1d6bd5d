import { useSelector } from '@xstate/react';
import { createContext, type ReactNode, use, useMemo } from 'react';
import type { ProductClient } from '../../client/index.ts';
import type { Device, Listing } from './device.ts';

/** A Device that has a client. It is a new object whenever the Device's lists change. */
export interface OpenDevice extends Listing {
  id: string;
  client: ProductClient;
}

const Context = createContext<OpenDevice | undefined>(undefined);

interface WithDeviceProps {
  device: Device;
  /** Shown while it has no client. */
  fallback?: ReactNode;
  children: ReactNode;
}

export function WithDevice({ device: { id, actor }, fallback, children }: WithDeviceProps): ReactNode {
  const { client, listing } = useSelector(actor, ({ context }) => context);
  const open = useMemo(() => client && listing && { id, client, ...listing }, [id, client, listing]);
  return open ? <Context value={open}>{children}</Context> : fallback;
}

export function useDevice(): OpenDevice {
  return use(Context) as OpenDevice;
}

export function useIsConnected(): boolean {
  return useSelector(useDevice().client.connection, (now) => now.matches('connected'));
}
