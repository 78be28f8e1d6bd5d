import { type ReactNode, useState } from 'react';
import { describeLogout, pasteAdvice } from '../../client/wording.ts';
import { visible } from '../session/text/visible.ts';
import { FormDialog } from '../shell/form-dialog.tsx';
import { Act } from './actions.tsx';
import { Field } from './field.tsx';
import { usePage } from './page.ts';

export function LogIn({ name }: { name: string }): ReactNode {
  const { client, projectId, refresh } = usePage();
  const [url, setUrl] = useState<string>();
  const finish = (redirect?: string): Promise<unknown> =>
    client.mcp.finishLogin(name, { projectId, redirect }).finally(refresh);

  async function start(): Promise<void> {
    const started = await client.mcp.login(name, { projectId });
    setUrl(started.url);
    // The dialog closes once the browser is back. After a failure it stays, and its button gives the cause.
    finish().then(
      () => setUrl(undefined),
      () => {},
    );
  }

  return (
    <>
      <Act label="Log in" intent={start} />
      {url && (
        <FormDialog
          title={`Log in to ${visible(name)}`}
          verb="Finish"
          onSubmit={(field) => finish(field('redirect') || undefined)}
          onClose={() => setUrl(undefined)}
        >
          <p>
            <a href={url} target="_blank" rel="noreferrer">
              Sign in at {new URL(url).host}
            </a>
          </p>
          <Field label="Address" name="redirect" hint={`${pasteAdvice} here.`} />
        </FormDialog>
      )}
    </>
  );
}

export function LogOut({ name }: { name: string }): ReactNode {
  const { client } = usePage();
  async function logOut(): Promise<void> {
    const forgotten = await client.mcp.logout(name);
    if (forgotten.warning) throw new Error(describeLogout(name, forgotten));
  }
  return <Act label="Log out" intent={logOut} />;
}
