// The ways into the set-up of providers and models. Its dialogs are loaded when one is opened.
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { limits } from '../../contract/limits.ts';
import { visible } from '../session/text/visible.ts';
import { dialogOnDemand } from '../ui/on-demand.tsx';
import { useRead } from '../ui/use-read.ts';
import { useDevice } from './device-context.tsx';
import { Problem } from './problems.tsx';
import type { SetUpProps } from './setup/set-up.tsx';
import { providersChanged, useProviders } from './setup/use-providers.ts';

export const SetUpDialog = dialogOnDemand<SetUpProps>('Providers', () => import('./setup/set-up.tsx'));

/** Says so while the config's provider can't be used, and offers to mend that. */
export function ProviderBanner(): ReactNode {
  const { client } = useDevice();
  const [isOpen, setOpen] = useState(false);
  const { value: providers, error } = useProviders(client);
  const chosen = providers?.find((provider) => provider.chosen);
  const isNeeded = providers !== undefined && (!chosen || chosen.keySource === 'missing');
  const { value: named } = useRead(
    useCallback(
      async () => (providers && isNeeded ? (await client.config.readEffective()).value.provider : undefined),
      [client, providers, isNeeded],
    ),
  );
  // Another client may mend it, unannounced.
  useEffect(() => {
    if (!isNeeded) return undefined;
    const timer = setInterval(() => document.hidden || providersChanged(), limits.projectRefreshMs);
    return () => clearInterval(timer);
  }, [isNeeded]);

  const none = named ? `The config chooses "${named}", which is no provider.` : 'No provider is chosen yet.';
  return (
    <>
      <Problem error={error} />
      {isNeeded && !error && (
        <div className="shell-banner shell-hint">
          <span>
            <strong>{visible(chosen ? `The Host has no key for ${chosen.name}.` : none)}</strong> The agent
            needs one to answer.
          </span>
          <button type="button" className="primary" onClick={() => setOpen(true)}>
            Set up a provider
          </button>
        </div>
      )}
      {isOpen && (
        <SetUpDialog client={client} start={{ form: chosen?.name }} onClose={() => setOpen(false)} />
      )}
    </>
  );
}
