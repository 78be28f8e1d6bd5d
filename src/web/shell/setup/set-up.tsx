import './setup.css';
import { type ReactNode, useState } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Problem } from '../problems.tsx';
import { ModelPicker, type PickerSession } from './model-picker.tsx';
import { ProviderForm } from './provider-form.tsx';
import { ProviderList } from './provider-list.tsx';
import type { Step } from './step.ts';
import { useProviders } from './use-providers.ts';

export interface SetUpProps {
  client: ProductClient;
  start: Step;
  /** Where a default is to count. */
  projectId?: string;
  /** With it, a model is picked for this Session. */
  session?: PickerSession;
  onClose(): void;
}

/** The list of providers, one's form and the model picker. Each leads back to the one that it was opened from. */
export default function SetUp({ client, start, projectId, session, onClose }: SetUpProps): ReactNode {
  const [steps, setSteps] = useState([start]);
  const { value: providers, error } = useProviders(client);
  const step = steps.at(-1) ?? start;
  const open = (next: Step): void => setSteps([...steps, next]);
  const back = (): void => (steps.length > 1 ? setSteps(steps.slice(0, -1)) : onClose());

  if (!providers) {
    return (
      error && (
        <Dialog title="Providers" onClose={onClose}>
          <Problem error={error} />
        </Dialog>
      )
    );
  }
  if (step === 'list') {
    return <ProviderList client={client} providers={providers} open={open} onClose={back} />;
  }
  if ('models' in step) {
    return (
      <ModelPicker
        {...{ client, providers, projectId, session }}
        only={step.models}
        onProviders={steps.includes('list') ? undefined : () => open('list')}
        onPicked={session ? onClose : back}
        onClose={back}
      />
    );
  }
  return (
    <ProviderForm
      client={client}
      providers={providers}
      name={step.form}
      // One that was only mended has its model already.
      onSaved={(name, hasModel) =>
        name === step.form && hasModel ? back() : setSteps([...steps.slice(0, -1), { models: name }])
      }
      onClose={back}
    />
  );
}
