import type { ReactNode } from 'react';
import { join } from 'shlex';
import { checkAgent } from '../../client/typed-names.ts';
import type { Registration } from '../../contract/registration.ts';
import { Act, Ask } from './actions.tsx';
import { ChartFold } from './chart-fold.tsx';
import { Field, launchOf, pairsOf } from './field.tsx';
import { type Page, usePage, usePageRead, usePolling } from './page.ts';
import { Card, Group, Line } from './parts.tsx';

const readRegistrations = ({ client }: Page) => client.registrations.list();
const readRunning = ({ client, projectId }: Page) => client.registrations.listRunning({ projectId });

export function OutsideAgents(): ReactNode {
  const registrations = usePageRead(readRegistrations);
  const running = usePageRead(readRunning);
  usePolling();
  return (
    <>
      <Group
        title="Outside agents"
        about="Other programs that speak ACP, to which the model may hand a task in any Project. They run as you, outside the sandbox."
        actions={<AddAgent />}
        error={registrations.error}
        empty={registrations.value?.length === 0 && 'None is registered.'}
      >
        {registrations.value?.map((registration) => (
          <RegistrationCard key={registration.registrationId} {...registration} />
        ))}
      </Group>
      <Group
        title="Running here"
        about="Their processes in this Project, also of one that is a Session's provider."
        error={running.error}
        empty={running.value?.length === 0 && 'None is running.'}
      >
        {running.value?.map(({ actorId, name, statePath }) => {
          const [state = ''] = statePath.split('.');
          return (
            <Card key={actorId} title={name} state={state}>
              <ChartFold machine="outsideAgent" state={state} statePath={statePath} />
            </Card>
          );
        })}
      </Group>
    </>
  );
}

function RegistrationCard(registration: Registration): ReactNode {
  const { registrations } = usePage().client;
  const { registrationId: id, description, command, args = [], env = {}, enabled } = registration;
  const seen = { expectedRevision: registration.revision };
  const variables = Object.keys(env).join(', ');
  const actions = (
    <>
      <Act
        label={enabled ? 'Disable' : 'Enable'}
        intent={() => registrations.setEnabled(id, { enabled: !enabled, ...seen })}
      />
      <Ask label="Remove" title={`Remove ${id}?`} isDangerous intent={() => registrations.remove(id, seen)}>
        <p>It is forgotten in every Project. A turn that is running goes on.</p>
      </Ask>
    </>
  );
  return (
    <Card title={id} state={enabled ? 'enabled' : 'disabled'} actions={actions}>
      <Line text={description} />
      <Line kind="code" text={join([command, ...args])} />
      <Line kind="code" text={variables && `with ${variables}`} />
    </Card>
  );
}

function AddAgent(): ReactNode {
  const { registrations } = usePage().client;
  async function add(field: (name: string) => string): Promise<void> {
    const registrationId = field('name');
    if ((await registrations.list()).some((it) => it.registrationId === registrationId))
      throw new Error(`"${registrationId}" is already registered. Remove it, or choose another name.`);
    const agent = {
      registrationId,
      description: field('description') || undefined,
      ...launchOf(field('command')),
      env: pairsOf(field('env'), '='),
    };
    checkAgent(agent);
    await registrations.upsert(agent);
  }
  return (
    <Ask label="Add an agent" title="Add an outside agent" verb="Add" intent={add}>
      <Field label="Name" name="name" required hint="One word, by which the model calls it." />
      <Field
        label="Command"
        name="command"
        required
        placeholder="gemini --acp"
        hint="With its arguments, quoted as in a shell."
      />
      <Field label="What it is good for" name="description" hint="The model is told this." />
      <Field
        label="Variables"
        name="env"
        rows={2}
        placeholder="NAME=value"
        hint="One on each line. They are stored as they are, so put no key here."
      />
    </Ask>
  );
}
