import { type ReactNode, useCallback, useState } from 'react';
import { newId } from '../../client/new-id.ts';
import type { Result } from '../../contract/methods/table.ts';
import { Fold } from '../session/text/fold.tsx';
import { shortNumber, visible } from '../session/text/visible.ts';
import { Problem } from '../shell/problems.tsx';
import { useRead } from '../ui/use-read.ts';
import { Act, Ask } from './actions.tsx';
import { type Page, usePage, usePageRead } from './page.ts';
import { Group, Line } from './parts.tsx';

const readProviders = ({ client }: Page) => client.catalog.providers();
const readChoice = async ({ client }: Page) => (await client.config.readEffective()).value;

export function Models(): ReactNode {
  const { value: providers = [] } = usePageRead(readProviders);
  const [picked, pick] = useState<string>();
  const provider = picked ?? (providers.find(({ chosen }) => chosen) ?? providers[0])?.name;
  return (
    <Group
      title="Models"
      about="Those that your config names, and those that the provider lists when you open this."
    >
      {provider && (
        <div className="project-card">
          <Fold className="project-fold" summary="List the models">
            <label className="project-provider">
              Provider
              <select value={provider} onChange={(event) => pick(event.target.value)}>
                {providers.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            <List
              key={provider}
              provider={provider}
              usual={providers.find(({ name }) => name === provider)?.model}
            />
          </Fold>
        </div>
      )}
    </Group>
  );
}

/** Not read at each refresh, since the Host asks the provider. `usual` is the provider's own default. */
function List({ provider, usual }: { provider: string; usual?: string }): ReactNode {
  const { client } = usePage();
  const { value: choice } = usePageRead(readChoice);
  const { value, error } = useRead(
    useCallback(() => client.catalog.models({ provider }), [client, provider]),
  );
  if (!value) return error ? <Problem error={error} /> : <p className="muted">Asking…</p>;
  const chosen = choice?.provider === provider ? (choice.model ?? usual) : undefined;
  return (
    <>
      <Line kind="warning" text={value.error} />
      <ul className="shell-list project-tools">
        {value.models.map((model) => (
          <Model key={model.id} provider={provider} isChosen={model.id === chosen} {...model} />
        ))}
      </ul>
    </>
  );
}

type ModelProps = Result<'catalog.models'>['models'][number] & { provider: string; isChosen: boolean };

function Model({ provider, id: model, contextWindow, isChosen }: ModelProps): ReactNode {
  const { client } = usePage();
  const [probe, setProbe] = useState<Result<'catalog.probe'>>();
  return (
    <li aria-label={visible(model)}>
      <div className="project-row">
        <div>
          <code>{visible(model)}</code>
          {contextWindow && <span className="shell-tag">{shortNumber(contextWindow)} tokens</span>}
          {isChosen && <span className="shell-tag">default</span>}
        </div>
        {!isChosen && <Act label="Make default" intent={() => client.config.patch({ provider, model })} />}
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
        <Line kind="fault" text={probe?.error?.message} />
        {probe?.ok && <Line text={`It answered in ${probe.durationMs} ms.`} />}
      </output>
    </li>
  );
}
