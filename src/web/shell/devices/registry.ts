// Every Device that this browser knows: one for each `deviceId`, however many ways lead to it.
import { useSyncExternalStore } from 'react';
import { type Actor, createActor } from 'xstate';
import type { Pairing } from '../../../client/index.ts';
import { clientIdOf } from '../../../client/pairing.ts';
import { visible } from '../../session/text/visible.ts';
import { preferenceOf, setPreference } from '../preferences.ts';
import { addressedDeviceIds, addressOf, addressPrefix, wayTo } from './addresses.ts';
import { type DeviceContext, deviceMachine } from './device-machine.ts';
import { directWay } from './direct.ts';
import { pairedDeviceIds, pairingOf } from './pairings.ts';
import { isServedByRelay } from './server.ts';
import { vaultOpened, vaultPrefix } from './vault.ts';
import type { Ways } from './ways.ts';

/** A Device as it stands. */
export interface Device extends Omit<DeviceContext, 'ways'> {
  /** What routes call it: its `deviceId`, or nothing for the one that served the page. */
  id: string;
  deviceId: string;
  name: string;
  pairing?: Pairing;
  /** Set on one that was added by its address. */
  address?: string;
  isConnected: boolean;
}

const ownId = '';
const actors = new Map<string, Actor<typeof deviceMachine>>();
const listeners = new Set<() => void>();
let devices: Device[] = [];

/** The page's own Device goes by the id that it last gave, so it is known by it while only a relay leads there. */
const deviceIdOf = (id: string): string => id || preferenceOf('deviceId');

/** Connects to each, and follows what any tab pairs or forgets. */
export async function startDevices(): Promise<void> {
  const retry = (id: string): void => actors.get(id)?.send({ type: 'ways.changed' });
  // First, since it takes the token out of the address bar.
  const direct = directWay(() => retry(ownId));
  await vaultOpened;
  if (!(await isServedByRelay())) start(ownId, direct);
  addEventListener('storage', ({ key }) => {
    if (key?.startsWith(vaultPrefix)) {
      const deviceId = key.slice(vaultPrefix.length);
      retry(deviceId === deviceIdOf(ownId) && actors.has(ownId) ? ownId : deviceId);
    }
    // Its ways are other ones now, so it starts anew.
    if (key?.startsWith(addressPrefix)) stop(key.slice(addressPrefix.length));
    reconcile();
  });
  reconcile();
}

export function currentDevices(): Device[] {
  return devices;
}

export function useDevices(): Device[] {
  return useSyncExternalStore(subscribe, currentDevices);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function reconcile(): void {
  const others = [...pairedDeviceIds(), ...addressedDeviceIds()].filter(
    (id) => !actors.has(ownId) || id !== deviceIdOf(ownId),
  );
  for (const id of actors.keys()) if (id !== ownId && !others.includes(id)) stop(id);
  for (const id of others) {
    const address = addressOf(id);
    if (!actors.has(id)) start(id, address ? wayTo(address) : undefined);
  }
  // This fetches libsodium now. By the time the direct way breaks, there is nobody to serve it.
  const fallback = pairingOf(deviceIdOf(ownId));
  if (fallback) clientIdOf(fallback).catch(console.warn);
  publish();
}

function stop(id: string): void {
  actors.get(id)?.stop();
  actors.delete(id);
}

function start(id: string, direct?: Ways['direct']): void {
  const actor = createActor(deviceMachine, { input: { direct, pairing: () => pairingOf(deviceIdOf(id)) } });
  actors.set(id, actor);
  actor.subscribe((now) => {
    const identity = now.matches({ open: 'connected' }) && now.context.client?.connectionIdentity;
    if (identity && id === ownId) setPreference('deviceId', identity.deviceId);
    if (identity) setPreference(`name.${deviceIdOf(id)}`, identity.deviceDisplayName);
    publish();
  });
  actor.start();
}

function publish(): void {
  const all = [...actors].map(([id, actor]): Device => {
    const now = actor.getSnapshot();
    const deviceId = deviceIdOf(id);
    const name = visible(preferenceOf(`name.${deviceId}`)) || (id ? 'A paired Device' : location.host);
    const isConnected = now.matches({ open: 'connected' });
    return {
      ...now.context,
      id,
      deviceId,
      name,
      pairing: pairingOf(deviceId),
      address: addressOf(id),
      isConnected,
    };
  });
  // Two profiles on one machine have one name.
  devices = all.map((device) =>
    all.some((other) => other !== device && other.name === device.name)
      ? { ...device, name: `${device.name} (${device.deviceId.slice(-4)})` }
      : device,
  );
  for (const listener of listeners) listener();
}
