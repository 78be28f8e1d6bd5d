import type { ReactNode } from 'react';
import { limits } from '../../contract/limits.ts';
import type { Session } from '../../contract/session.ts';
import { useDevice } from './device-context.tsx';
import { FormDialog } from './form-dialog.tsx';
import { titleOf } from './lists.ts';
import { go } from './route.ts';

interface Props {
  session: Session;
  onClose(): void;
}

export function RenameDialog({ session, onClose }: Props): ReactNode {
  const { client } = useDevice();
  async function rename(title: string): Promise<void> {
    if (!title) throw new Error('A title needs more than spaces.');
    await client.sessions.update(session.id, { title });
  }
  return (
    <FormDialog
      title="Rename this Session"
      verb="Rename"
      onSubmit={(field) => rename(field('title'))}
      onClose={onClose}
    >
      <input
        name="title"
        aria-label="Title"
        autoComplete="off"
        required
        maxLength={limits.nameLength}
        defaultValue={session.title}
        onFocus={(event) => event.target.select()}
      />
    </FormDialog>
  );
}

export function DeleteDialog({ session, onClose }: Props): ReactNode {
  const { id: device, client } = useDevice();
  return (
    <FormDialog
      title="Delete this Session?"
      verb="Delete"
      isDangerous
      onSubmit={() => client.sessions.delete(session.id).then(() => go({ device }))}
      onClose={onClose}
    >
      <p>
        <strong>{titleOf(session)}</strong>
      </p>
      <p>
        Its whole history is erased, and its background jobs end. This can't be undone. The Project's files
        stay as they are.
      </p>
    </FormDialog>
  );
}
