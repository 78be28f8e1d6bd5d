import { type ReactNode, useCallback, useState } from 'react';
import { describeModel, type KnownModel, makeDefault } from '../../client/models.ts';
import { newId } from '../../client/new-id.ts';
import type { KnownProvider } from '../../client/wording.ts';
import type { Result } from '../../contract/methods/table.ts';
import { Fold } from '../session/text/fold.tsx';
import { visible } from '../session/text/visible.ts';
import { Problem } from '../shell/problems.tsx';
import { SetUpDialog } from '../shell/provider-setup.tsx';
import type { Step } from '../shell/setup/step.ts';
import { providersChanged } from '../shell/setup/use-providers.ts';
import { describeListFault, isSetUp, withoutTerminalAdvice } from '../shell/setup/wording.ts';
import { useRead } from '../ui/use-read.ts';
import { Act, Ask } from './actions.tsx';
import { type Page, usePage, usePageRead } from './page.ts';
import { Group, Line } from './parts.tsx';

const readProviders = ({ client }: Page) => client.catalog.providers();
const readChoice = async ({ client, projectId }: Page) =>
  (await client.config.readEffective({ projectId })).value;

export function Models(): ReactNode {
  const { client, projectId, refresh } = usePage();
  const { value: all = [] } = usePageRead(readProviders);
  const { value: choice } = usePageRead(readChoice);
  const [picked, pick] = useState<string>();
  const [step, open] = useState<Step>();
  const inForce = all.find(({ name, chosen }) => (choice?.provider ? name === choice.provider : chosen));
  const model = (choice?.model as string | undefined) ?? inForce?.model;
  const providers = all.filter((it) => isSetUp(it) || it === inForce);
  const provider = providers.find(({ name }) => name === picked) ?? inForce ?? providers[0];
  return (
    <Group
      title="Models"
      about={
        inForce
          ? visible(`In this Project the default is ${model ?? 'the only model'} of ${inForce.name}.`)
          : 'In this Project no provider is chosen.'
      }
      actions={
        <>
          <button type="button" onClick={() => open('list')}>
            Providers and keys…
          </button>
          <button type="button" onClick={() => open({ models: undefined })}>
            Choose the default…
          </button>
        </>
      }
    >
      {provider && (
        <div className="project-card">
          <Fold className="project-fold" summary="List the models">
            <label className="project-provider">
              Provider
              <select value={provider.name} onChange={(event) => pick(event.target.value)}>
                {providers.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            <List
              key={`${provider.name} ${provider.baseUrl} ${provider.protocol} ${provider.keySource} ${!step}`}
              provider={provider}
              chosen={provider === inForce ? model : undefined}
            />
          </Fold>
        </div>
      )}
      {step && (
        <SetUpDialog
          client={client}
          projectId={projectId}
          start={step}
          onClose={() => {
            open(undefined);
            refresh();
          }}
        />
      )}
    </Group>
  );
}

/** Not read at each refresh, since the Host asks the provider. */
function List({
  provider: { name, inUse },
  chosen,
}: {
  provider: KnownProvider;
  chosen?: string;
}): ReactNode {
  const { client } = usePage();
  const [asked, askAgain] = useState({});
  const { value, error } = useRead(
    useCallback(
      () => asked && client.catalog.models({ provider: name, ask: inUse }),
      [client, name, inUse, asked],
    ),
  );
  if (!value) return error ? <Problem error={error} /> : <p className="muted">Asking…</p>;
  return (
    <>
      <Line kind="warning" text={value.error && describeListFault(value)} />
      <ul className="shell-list project-tools">
        {value.models.map((model) => (
          <Model key={model.id} provider={name} isChosen={model.id === chosen} {...model} />
        ))}
      </ul>
      <button type="button" onClick={() => askAgain({})}>
        Ask again
      </button>
    </>
  );
}

type ModelProps = KnownModel & { provider: string; isChosen: boolean };

function Model({ provider, id: model, isChosen, ...facts }: ModelProps): ReactNode {
  const { client, projectId } = usePage();
  const [probe, setProbe] = useState<Result<'catalog.probe'>>();
  const [warning, setWarning] = useState<string>();
  const choose = (): Promise<void> =>
    makeDefault(client, { provider, model }, projectId).then(setWarning).finally(providersChanged);
  return (
    <li aria-label={visible(model)}>
      <div className="project-row">
        <div>
          <code>{visible(model)}</code>
          <small className="muted">{describeModel(facts)}</small>
          {isChosen && <span className="shell-tag">default</span>}
        </div>
        {!isChosen && <Act label="Make default" intent={choose} />}
        <Ask
          label="Probe"
          title={`Probe ${visible(model)}?`}
          verb="Send the request"
          intent={() => client.catalog.probe({ provider, model, requestId: newId() }).then(setProbe)}
        >
          <p>It is sent one small request, which may cost money.</p>
        </Ask>
      </div>
      <output>
        {!isChosen && <Line kind="warning" text={warning} />}
        <Line kind="fault" text={probe?.error && withoutTerminalAdvice(probe.error.message)} />
        {probe?.ok && <Line text={`It answered in ${probe.durationMs} ms.`} />}
      </output>
    </li>
  );
}
