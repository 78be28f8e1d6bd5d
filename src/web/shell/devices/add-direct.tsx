import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { connectClient, type ProductClient } from '../../../client/index.ts';
import { hasCode } from '../../../contract/errors.ts';
import { useRead } from '../../ui/use-read.ts';
import { useAttempt } from '../problems.tsx';
import { go } from '../route.ts';
import { keepAddress, pendingKey } from './addresses.ts';
import { openHost } from './direct.ts';
import { currentDevices } from './registry.ts';
import { policyAllows } from './server.ts';

const plain = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false } as const;

/** Adds a Host by its address and token, or with a `known` address takes its token anew. */
export default function AddDirect({ known, onAdded }: { known?: string; onAdded?(): void }): ReactNode {
  const [address, setAddress] = useState(known ?? sessionStorage.getItem(pendingKey) ?? '');
  const [token, setToken] = useState('');
  const [isSilent, setSilent] = useState(false);
  const { attempt, isPending, problem } = useAttempt();
  useEffect(() => () => sessionStorage.removeItem(pendingKey), []);
  const { value: isAllowed } = useRead(useCallback(async () => isUsable(address), [address]));

  async function allow(): Promise<void> {
    const origin = originOf(address);
    await changeAllowed((all) => [...new Set([...all, origin])]);
    if (!known) sessionStorage.setItem(pendingKey, origin);
    location.reload();
  }

  async function add(): Promise<void> {
    const origin = originOf(address);
    const secret = tokenIn(token) ?? token.trim();
    setSilent(false);
    const deviceId = await deviceIdAt(origin, secret).catch((error: unknown) => {
      setSilent(hasCode(error, 'host_unavailable'));
      if (!hasCode(error, 'unauthorized')) throw error;
      throw new Error('What answers there does not have that token, so it was not sent. Check both.');
    });
    if (currentDevices().some((it) => !it.id && it.deviceId === deviceId))
      throw new Error("That is this page's own Host, by another address.");
    keepAddress(deviceId, origin, secret);
    if (!known) go({ device: deviceId });
    onAdded?.();
  }

  return (
    <form
      className="shell-form devices-direct"
      onSubmit={(event) => {
        event.preventDefault();
        attempt(async () => ((await isUsable(address)) ? add() : allow()));
      }}
    >
      {!known && (
        <label>
          Address
          <input
            required
            inputMode="url"
            placeholder="http://127.0.0.1:4100"
            value={address}
            onChange={({ target: { value } }) => {
              // A whole link of `troupe web` has both. Its token is taken out of sight.
              const inLink = tokenIn(value);
              setAddress(inLink ? value.replace(/\/?#.*/, '') : value);
              if (inLink) setToken(inLink);
            }}
            {...plain}
          />
        </label>
      )}
      {isAllowed ? (
        <label>
          Token
          <input
            type="password"
            required
            value={token}
            onChange={(event) => setToken(event.target.value)}
            {...plain}
          />
          <small className="muted">
            Or paste the link that <code>troupe web --no-open</code> prints there. It is kept until this page
            is reloaded.
          </small>
        </label>
      ) : (
        <small className="muted">
          This page connects only to addresses that you allow. It reloads to take in a new one, and then asks
          for the token.
        </small>
      )}
      {problem}
      {isSilent && <Needs />}
      <button type="submit" aria-busy={isPending}>
        {isAllowed ? 'Connect' : 'Allow this address'}
      </button>
    </form>
  );
}

/** A browser never says which of these is why. */
function Needs(): ReactNode {
  return (
    <ul className="devices-needs">
      <li>Its Host must be running, and reachable from this browser: by an SSH tunnel, or over HTTPS.</li>
      <li>
        It must let this page in. Add <code>{location.origin}</code> to <code>allowedOrigins</code> in its
        config, on its own Config page or with{' '}
        <code>troupe config set allowedOrigins '["{location.origin}"]'</code>. Behind a proxy, add its own
        address too.
      </li>
    </ul>
  );
}

/** Changes which other Hosts the page's own Host lets it connect to. */
export async function changeAllowed(change: (origins: string[]) => string[]): Promise<void> {
  const client: ProductClient | undefined = currentDevices().find((it) => !it.id && it.isConnected)?.client;
  if (!client) throw new Error("This page's own Host has to allow that, and it is not connected.");
  const { directDevices = [] } = (await client.config.read()).value;
  const origins = change(directDevices as string[]);
  await client.config.patch({ directDevices: origins.length > 0 ? origins : null });
}

async function deviceIdAt(origin: string, token: string): Promise<string> {
  const client = await connectClient({
    transport: { open: async (receiver) => (await openHost(origin, [token], receiver)).channel },
  });
  const { deviceId = '' } = client.connectionIdentity ?? {};
  await client.disconnect();
  return deviceId;
}

async function isUsable(address: string): Promise<boolean> {
  try {
    return await policyAllows(originOf(address));
  } catch {
    return false;
  }
}

function tokenIn(link: string): string | undefined {
  return /#(?:.*&)?token=([\w-]{43})/.exec(link)?.[1];
}

function originOf(typed: string): string {
  const text = typed.trim().replace(/^ws(?=s?:\/\/)/i, 'http');
  const isHere = (host: string): boolean => /^(localhost|127(\.\d+){3})(:|\/|$)/i.test(host);
  const whole = text.includes('://') ? text : `${isHere(text) ? 'http' : 'https'}://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^https?:\/\/[a-z\d.-]+(:\d+)?$/.test(url.origin))
    throw new Error('Write an address such as http://localhost:4100 or https://box.example.com.');
  if (url.origin === location.origin) throw new Error("That is this page's own Host.");
  if (url.protocol === 'http:' && !isHere(url.host)) {
    throw new Error(
      'Its token would cross the network unencrypted. Give an https:// address, or that of an SSH tunnel on this machine.',
    );
  }
  return url.origin;
}
