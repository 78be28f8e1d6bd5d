import { type ReactNode, useState } from 'react';
import { overruling } from '../../client/models.ts';
import { configChange, nested, pathOf } from '../../client/typed-config.ts';
import { valueAt } from '../../contract/config.ts';
import { asText } from '../../contract/json.ts';
import type { Result } from '../../contract/methods/table.ts';
import { visible } from '../session/text/visible.ts';
import { providersChanged } from '../shell/setup/use-providers.ts';
import { Act, Ask } from './actions.tsx';
import { Field } from './field.tsx';
import { Models } from './models.tsx';
import { type Page, usePage, usePageRead, usePolling } from './page.ts';
import { Group, Line } from './parts.tsx';

/** `own` is what the user's own file says of it. */
type Entry = Result<'config.readEffective'>['entries'][number] & { own: unknown };

async function readConfig({
  client: { config },
  projectId,
}: Page): Promise<{ entries: Entry[]; restartNeeded: string[] }> {
  const [{ entries, restartNeeded }, file] = await Promise.all([
    config.readEffective({ projectId }),
    config.read(),
  ]);
  return {
    entries: entries.map((it) => ({ ...it, own: valueAt(file.value, pathOf(it.key)) })),
    restartNeeded,
  };
}

export function Config(): ReactNode {
  const { value, error } = usePageRead(readConfig);
  usePolling();
  const [warning, setWarning] = useState<string>();
  const [filter, setFilter] = useState('');
  const entries = (value?.entries ?? [])
    .filter(({ key }) => key.toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => Number(a.source === 'default') - Number(b.source === 'default'));
  return (
    <>
      <Models />
      <Group
        title="Config"
        about="The values in force in this Project, and where each comes from. A change goes to your own file, for all Projects."
        actions={
          <>
            <ReloadConfig />
            <Edit warn={setWarning} />
          </>
        }
        error={error}
      >
        {value?.restartNeeded.map((key) => (
          <Line key={key} kind="warning" text={`The new ${key} waits for troupe daemon restart.`} />
        ))}
        <Line kind="warning" text={warning} />
        <input
          type="search"
          aria-label="Filter the keys"
          placeholder="Filter the keys"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
        {value && entries.length === 0 && <p className="project-empty">No such key has a value.</p>}
        <ul className="shell-list project-values">
          {entries.map((entry) => (
            <Value key={entry.key} entry={entry} />
          ))}
        </ul>
      </Group>
    </>
  );
}

export function ReloadConfig(): ReactNode {
  const { config } = usePage().client;
  async function reload(): Promise<void> {
    const { issues } = await config.reload();
    if (issues.length > 0) throw new Error(issues.join('\n'));
  }
  return <Act label="Reload" title="Read the files again, and load the modules anew" intent={reload} />;
}

function Value({ entry }: { entry: Entry }): ReactNode {
  const { key, value, source, from } = entry;
  return (
    <li aria-label={visible(key)} data-source={source}>
      <code>{visible(key)}</code>
      <code>{visible(asText(value))}</code>
      <span className="shell-tag" title={from}>
        {source}
      </span>
      <Edit entry={entry} />
    </li>
  );
}

/** `warn` is told where what was saved does not count. An entry's own dialog says that beforehand. */
function Edit({ entry, warn }: { entry?: Entry; warn?(text?: string): void }): ReactNode {
  const { client, projectId } = usePage();
  const isBeaten = entry && entry.source !== 'user' && entry.source !== 'default';
  // Otherwise saving would copy a Project's value to every Project.
  const start = isBeaten ? entry.own : entry?.value;
  async function save(key: string, text: string): Promise<void> {
    await (text ? configChange(key, text)(client) : client.config.patch(nested(pathOf(key), null)));
    providersChanged();
    warn?.(await overruling(client, text ? [key] : [], projectId));
  }
  return (
    <Ask
      label={entry ? 'Edit' : 'Set a value'}
      className={entry && 'quiet'}
      title={entry ? visible(entry.key) : 'Set a value'}
      verb="Save"
      intent={async (field) => save(entry?.key ?? field('key'), field('value'))}
    >
      {!entry && <Field label="Key" name="key" required placeholder="retry.maxAttempts" />}
      <Field
        label="Value"
        name="value"
        defaultValue={asText(start ?? '')}
        hint="Text, a number, true, false or JSON. Leave it empty to take the key out of your file."
      />
      {isBeaten ? (
        <Line
          kind="warning"
          text={`Here its value comes from ${entry.from ?? 'the app that embeds the Host'}, which counts over your own. This is your own.`}
        />
      ) : (
        <Line kind="code" text={entry?.from} />
      )}
    </Ask>
  );
}
