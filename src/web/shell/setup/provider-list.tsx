import { type ReactNode, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import type { KnownProvider } from '../../../client/wording.ts';
import { visible } from '../../session/text/visible.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { FormDialog } from '../form-dialog.tsx';
import { Problem } from '../problems.tsx';
import type { Step } from './step.ts';
import { providersChanged } from './use-providers.ts';
import { describeKeyState, isSetUp } from './wording.ts';

interface ListProps {
  client: ProductClient;
  providers: KnownProvider[];
  open(step: Step): void;
  onClose(): void;
}

/** The providers that are set up, each with its address and key. */
export function ProviderList({ client, providers, open, onClose }: ListProps): ReactNode {
  const [removing, setRemoving] = useState<{ provider: KnownProvider; isWhole: boolean }>();
  const [warning, setWarning] = useState<string>();
  const shown = providers.filter((it) => isSetUp(it) && it.group !== 'agent');

  if (removing) {
    const { provider, isWhole } = removing;
    const { name, chosen } = provider;
    const remove = async (): Promise<void> => {
      setWarning((await client.auth.logout(name)).warning);
      const choice = chosen && { provider: null, model: null };
      if (isWhole) await client.config.patch({ providers: { [name]: null }, ...choice });
    };
    return (
      <FormDialog
        title={visible(isWhole ? `Remove ${name}?` : `Remove the key for ${name}?`)}
        verb="Remove"
        isDangerous
        onSubmit={() => remove().finally(providersChanged)}
        onClose={() => setRemoving(undefined)}
      >
        <p>
          {isWhole
            ? 'The Host forgets its settings and its key. Sessions that use it will need another model.'
            : 'The Host forgets it. It stays valid at the provider until you revoke it there.'}
        </p>
      </FormDialog>
    );
  }
  return (
    <Dialog title="Providers" onClose={onClose}>
      {shown.length === 0 && <p className="muted">None is set up yet.</p>}
      <ul className="shell-list setup-providers">
        {shown.map((provider) => (
          <li key={provider.name} aria-label={visible(provider.name)}>
            <div>
              <strong>{visible(provider.name)}</strong>{' '}
              {provider.chosen && <span className="shell-tag">default</span>}
              <small>{visible(provider.baseUrl ?? '')}</small>
              <small>{describeKeyState(provider)}</small>
            </div>
            <button type="button" onClick={() => open({ form: provider.name })}>
              {provider.group !== 'hosted'
                ? 'Edit'
                : provider.keySource === 'missing'
                  ? 'Add key'
                  : 'Replace key'}
            </button>
            {provider.keySource === 'login' && (
              <button type="button" onClick={() => setRemoving({ provider, isWhole: false })}>
                Remove key
              </button>
            )}
            {provider.group !== 'hosted' && provider.protocol && (
              <button type="button" onClick={() => setRemoving({ provider, isWhole: true })}>
                Remove
              </button>
            )}
          </li>
        ))}
      </ul>
      <Problem error={warning} />
      <div className="dialog-actions">
        {shown.length > 0 && (
          <button type="button" onClick={() => open({ models: undefined })}>
            Choose a model
          </button>
        )}
        <button type="button" className="primary" onClick={() => open({ form: undefined })}>
          Add a provider
        </button>
      </div>
    </Dialog>
  );
}
