import { type ReactNode, useRef, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { wholeAddress } from '../../../client/whole-address.ts';
import type { KnownProvider } from '../../../client/wording.ts';
import type { Params } from '../../../contract/methods/table.ts';
import type { Protocol } from '../../../contract/provider.ts';
import { visible } from '../../session/text/visible.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Problem, useAttempt } from '../problems.tsx';
import { providersChanged } from './use-providers.ts';
import { describeKeyState, describeListFault } from './wording.ts';

interface FormProps {
  client: ProductClient;
  providers: KnownProvider[];
  name?: string;
  onSaved(name: string, hasModel: boolean): void;
  onClose(): void;
}

const groups = { hosted: 'Hosted', local: 'Local servers', own: 'Your own' };
const protocolNames = {
  'openai-chat': 'OpenAI Chat Completions (most servers)',
  'openai-responses': 'OpenAI Responses',
  anthropic: 'Anthropic Messages',
  google: 'Google Gemini',
} satisfies Partial<Record<Protocol, string>>;
const plain = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false } as const;

/** One provider's address and key, which are tried before they are saved. */
export function ProviderForm(props: FormProps): ReactNode {
  const { providers, name: given, onClose } = props;
  const isGiven = providers.some(({ name }) => name === given);
  const [name, setName] = useState((isGiven ? given : providers[0]?.name) ?? '');
  return (
    <Dialog title={isGiven ? visible(`Set up ${given}`) : 'Set up a provider'} onClose={onClose}>
      <div className="shell-form">
        {!isGiven && (
          <label>
            Provider
            <select value={name} onChange={(event) => setName(event.target.value)}>
              <option value="">Another server, by its address…</option>
              {(['own', 'local', 'hosted'] as const).map((group) => {
                const members = providers.filter((it) => it.group === group);
                return (
                  members.length > 0 && (
                    <optgroup key={group} label={groups[group]}>
                      {members.map((it) => (
                        <option key={it.name}>{it.name}</option>
                      ))}
                    </optgroup>
                  )
                );
              })}
            </select>
          </label>
        )}
        {/* Keyed, so that a key that was typed for one is not sent to the next. */}
        <Fields key={name} {...props} known={providers.find((it) => it.name === name)} />
      </div>
    </Dialog>
  );
}

function Fields({
  client,
  providers,
  known,
  onSaved,
  onClose,
}: FormProps & { known?: KnownProvider }): ReactNode {
  const { attempt, isPending, problem } = useAttempt();
  const [address, setAddress] = useState(known?.baseUrl ?? '');
  /** Why what is now in the form did not answer. */
  const [fault, setFault] = useState<string>();
  const form = useRef<HTMLFormElement>(null);
  const isMoved = address.trim() !== (known?.baseUrl ?? '');
  const needsRegion = known?.protocol === 'bedrock' && !known.baseUrl;
  const hasAddress = !needsRegion && !(known?.apiKeyEnv && known.baseUrl) && (!known || !!known.protocol);
  const hasProtocol = !known || (known.group === 'own' && hasAddress && `${known.protocol}` in protocolNames);

  function typed(): Params<'catalog.try'> {
    const data = new FormData(form.current ?? undefined);
    const field = (key: string): string | undefined => String(data.get(key) ?? '').trim() || undefined;
    const provider = known?.name ?? field('name') ?? '';
    if (!known && !/^[\w.-]{1,64}$/.test(provider))
      throw new Error('A name is one word, of letters, digits, dots and dashes.');
    if (!known && providers.some(({ name }) => name === provider))
      throw new Error(`There is a provider named ${provider} already. Pick it above, or give another name.`);
    return {
      provider,
      protocol: field('protocol') as Protocol | undefined,
      // A local server is written down even at its usual address, since only what the config names is set up.
      baseUrl: isMoved || (known?.group === 'local' && !known.inUse) ? wholeAddress(address) : undefined,
      region: field('region'),
      key: field('key'),
    };
  }

  async function save(setUp = typed(), listed: string[] = []): Promise<void> {
    await client.catalog.save(setUp).finally(providersChanged);
    const { value } = await client.config.readEffective();
    const model = (known?.chosen && (value.model as string | undefined)) || known?.model;
    // Another server may well lack the old one's model.
    const isLost = isMoved && listed.length > 0 && !listed.includes(model ?? '');
    const isNeeded = !model && (known?.chosen || !known?.inUse);
    if (form.current) onSaved(setUp.provider, !isLost && !isNeeded);
  }

  async function tryAndSave(): Promise<void> {
    setFault(undefined);
    const setUp = typed();
    const list = await client.catalog.try(setUp);
    // Cancel was pressed while it was tried.
    if (!form.current) return;
    // The clouds have no list to try.
    if (list.error && !list.error.includes('no list of models to ask for')) setFault(describeListFault(list));
    else
      await save(
        setUp,
        list.models.flatMap((it) => (it.listed ? it.id : [])),
      );
  }

  return (
    <form
      ref={form}
      className="shell-form"
      onInput={() => setFault(undefined)}
      onSubmit={(event) => {
        event.preventDefault();
        attempt(tryAndSave);
      }}
    >
      {!known && (
        <label>
          Name
          <input name="name" required placeholder="my-server" {...plain} />
        </label>
      )}
      {hasAddress && (
        <label>
          Address
          <input
            required
            inputMode="url"
            placeholder="http://127.0.0.1:8080"
            value={address}
            onChange={(event) => setAddress(event.target.value)}
            {...plain}
          />
          <small className="muted">As the Host's machine reaches it.</small>
        </label>
      )}
      {hasProtocol && (
        <label>
          Protocol
          <select name="protocol" defaultValue={known?.protocol}>
            {Object.entries(protocolNames).map(([protocol, label]) => (
              <option key={protocol} value={protocol}>
                {label}
              </option>
            ))}
          </select>
        </label>
      )}
      {needsRegion && (
        <label>
          Region
          <input name="region" required placeholder="us-east-1" pattern="[a-z0-9][a-z0-9\-]*" {...plain} />
        </label>
      )}
      <label>
        {known?.apiKeyEnv ? 'API key' : 'API key, if it needs one'}
        <input name="key" type="password" autoComplete="off" required={known?.keySource === 'missing'} />
        <small className="muted">{keyHint(known, isMoved)}</small>
      </label>
      {problem}
      <Problem error={fault} />
      <div className="dialog-actions">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        {fault && (
          <button type="button" onClick={() => attempt(async () => save())}>
            Save anyway
          </button>
        )}
        <button type="submit" className="primary" aria-busy={isPending}>
          {isPending ? 'Trying…' : 'Try and save'}
        </button>
      </div>
    </form>
  );
}

function keyHint(known: KnownProvider | undefined, isMoved: boolean): string {
  if (known?.keySource === 'login' && isMoved)
    return 'The saved key is not sent to a new address, and is forgotten when you save. Type it again if it is needed there.';
  if (known?.keySource === 'login' || known?.keySource === 'host_env')
    return `${describeKeyState(known)}. Type another to use that instead.`;
  const to = known?.apiKeyEnv && known.baseUrl ? ` It is sent only to ${visible(known.baseUrl)}.` : '';
  return `The Host keeps it in the keychain, or in a file that only you can read.${to}`;
}
