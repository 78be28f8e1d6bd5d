import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { describeModel, type KnownModel, type ModelChoice, makeDefault } from '../../../client/models.ts';
import type { KnownProvider } from '../../../client/wording.ts';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { ModelList } from '../../../contract/methods/config.ts';
import { visible } from '../../session/text/visible.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { useRead } from '../../ui/use-read.ts';
import { Problem, useAttempt } from '../problems.tsx';
import { neighbour } from '../shortcuts.tsx';
import { providersChanged } from './use-providers.ts';
import { describeListFault, isSetUp } from './wording.ts';

export interface PickerSession extends Partial<ModelChoice> {
  sessionId: string;
}

interface PickerProps {
  client: ProductClient;
  providers: KnownProvider[];
  /** Shows this provider's models alone. */
  only?: string;
  projectId?: string;
  session?: PickerSession;
  onProviders?(): void;
  onPicked(): void;
  onClose(): void;
}

/** One with no `facts` is the search's own text, for a model that no list has. */
type Row = ModelChoice & { facts?: KnownModel };

const isSame = (row: Row, other?: Partial<ModelChoice>): boolean =>
  row.provider === other?.provider && row.model === other.model;

/** Every model of the providers that are set up, for one Session or as the default. */
export function ModelPicker(props: PickerProps): ReactNode {
  const { client, providers, only, projectId, session, onProviders, onPicked, onClose } = props;
  const [search, setSearch] = useState('');
  const [clicked, setClicked] = useState<ModelChoice>();
  const [isDefault, setDefault] = useState(!session || !providers.some(({ chosen }) => chosen));
  const [warning, setWarning] = useState<string>();
  const { attempt, isPending, problem } = useAttempt();
  const { value: config } = useRead(useCallback(() => client.config.readEffective(), [client]));
  const chosen = providers.find((it) => it.chosen);
  const usual = { provider: chosen?.name, model: (config?.value.model as string) ?? chosen?.model };
  const current = session ?? usual;

  const names = only
    ? [only]
    : providers
        .filter((it) => isSetUp(it) || it.name === current.provider)
        .sort((a, b) => Number(b.name === current.provider) - Number(a.name === current.provider))
        .map(({ name }) => name);
  const unasked = providers.filter((it) => !it.inUse && it.name !== only).map(({ name }) => name);
  const lists = useLists(client, names, unasked);
  const matches = rowsOf(names, lists, search, current);
  const rows = matches.slice(0, limits.pageRecords);
  const picked =
    rows.find((row) => isSame(row, clicked)) ??
    rows.find((row) => (search ? row.facts && row.model === search.trim() : isSame(row, current))) ??
    rows[0];

  async function use({ provider, model }: ModelChoice): Promise<void> {
    if (session) await client.sessions.updateSettings(session.sessionId, { provider, model });
    const inProject = session ? (await client.sessions.read(session.sessionId)).projectId : projectId;
    const beaten = isDefault ? await makeDefault(client, { provider, model }, inProject) : undefined;
    providersChanged();
    setWarning(beaten && session ? `This Session now uses it. ${beaten}` : beaten);
    if (!beaten) onPicked();
  }

  function walk(event: KeyboardEvent): void {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    setClicked(neighbour(rows, picked, event.key === 'ArrowDown' ? 1 : -1));
  }

  return (
    <Dialog title={session ? "This Session's model" : 'The default model'} onClose={onClose}>
      <form
        className="shell-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (picked) attempt(() => use(picked));
        }}
      >
        <input
          aria-label="Model"
          placeholder="Search, or type a model's name"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={search}
          onChange={(event) => {
            setSearch(event.target.value);
            setClicked(undefined);
          }}
          onKeyDown={walk}
        />
        <div className="setup-models" role="radiogroup" aria-label="Models">
          {rows.map((row) => (
            <label key={`${row.provider} ${row.model}`} ref={row === picked ? reveal : undefined}>
              <input type="radio" name="model" checked={row === picked} onChange={() => setClicked(row)} />
              <span>
                {visible(row.model)} <span className="muted">{visible(row.provider)}</span>{' '}
                {session && isSame(row, session) && <span className="shell-tag">in use</span>}{' '}
                {isSame(row, usual) && <span className="shell-tag">default</span>}
                <small>{row.facts ? describeModel(row.facts) : 'As typed: it is in no list'}</small>
              </span>
            </label>
          ))}
          {matches.length > rows.length && <p>There are more. Type to narrow them.</p>}
          {names.length === 0 && <p>No provider is set up yet.</p>}
          {names.map((name) => (
            <ListState key={name} name={name} list={lists.get(name)} />
          ))}
        </div>
        <small className="muted">
          Prices are for a million tokens. {session && 'A change counts at once, also in mid-turn.'}
        </small>
        {session && (
          <label className="shell-check">
            <input
              type="checkbox"
              checked={isDefault}
              onChange={({ target }) => setDefault(target.checked)}
            />
            Also make it my default
          </label>
        )}
        {problem}
        <Problem error={warning} />
        <div className="dialog-actions">
          {onProviders && (
            <button type="button" onClick={onProviders}>
              Providers and keys
            </button>
          )}
          {session && (
            <button
              type="button"
              onClick={() =>
                attempt(() =>
                  client.sessions
                    .updateSettings(session.sessionId, { provider: null, model: null })
                    .then(onPicked),
                )
              }
            >
              Use the default
            </button>
          )}
          <button type="submit" className="primary" disabled={!picked} aria-busy={isPending}>
            {session ? 'Use' : 'Make default'}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function reveal(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: 'nearest' });
}

function ListState({ name, list }: { name: string; list?: ModelList }): ReactNode {
  if (!list) return <p>Asking {visible(name)}…</p>;
  if (list.error) return <p>{visible(`${name} gave no list. ${describeListFault(list)}`)}</p>;
  return list.models.length === 0 && <p>{visible(name)} lists no models. Type one's name above.</p>;
}

/** Each list shows as it comes, so that a provider that is down holds up no other. */
function useLists(client: ProductClient, names: string[], unasked: string[]): Map<string, ModelList> {
  const [lists, setLists] = useState(new Map<string, ModelList>());
  const wanted = JSON.stringify(names.toSorted().map((name) => [name, !unasked.includes(name)]));
  useEffect(() => {
    for (const [provider, ask] of JSON.parse(wanted) as [string, boolean][]) {
      void client.catalog
        .models({ provider, ask })
        .catch((error: unknown) => ({ provider, models: [], error: messageOf(error) }))
        .then((list) => setLists((last) => new Map(last).set(provider, list)));
    }
  }, [client, wanted]);
  return lists;
}

function rowsOf(
  names: string[],
  lists: Map<string, ModelList>,
  search: string,
  current: Partial<ModelChoice>,
): Row[] {
  const text = search.trim();
  const words = text.toLowerCase().split(/\s+/);
  const all = names.flatMap((provider) => {
    const models = lists.get(provider)?.models ?? [];
    const { model: id } = current;
    const isUnlisted = provider === current.provider && id && !models.some((it) => it.id === id);
    return [...(isUnlisted ? [{ id, listed: false }] : []), ...models].map(
      (facts): Row => ({ provider, model: facts.id, facts }),
    );
  });
  const found = all.filter(({ provider, model }) =>
    words.every((word) => `${model} ${provider}`.toLowerCase().includes(word)),
  );
  // Last, so that Enter after a few letters chooses a model that has them.
  const typed = words.length === 1 && text ? names.map((provider) => ({ provider, model: text })) : [];
  return [...found, ...typed.filter((row) => !found.some((it) => isSame(row, it)))];
}
