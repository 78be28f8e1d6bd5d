import type { ReactNode } from 'react';
import { hasCode } from '../../../contract/errors.ts';
import { useAttempt } from '../problems.tsx';
import { go } from '../route.ts';
import { pairBy } from './pairings.ts';

/** Pairs this browser by a pasted link, and goes to its Device. */
export function AddDevice({ onAdded }: { onAdded?(): void }): ReactNode {
  const { attempt, isPending, problem } = useAttempt();
  async function add(form: HTMLFormElement): Promise<void> {
    const device = await pairBy(String(new FormData(form).get('link'))).catch((error) => {
      if (!hasCode(error, 'unauthorized')) throw error;
      throw new Error('This link was used, or has expired. Make a new one on the Device.');
    });
    form.reset();
    go({ device });
    onAdded?.();
  }
  return (
    <form
      className="shell-form"
      onSubmit={(event) => {
        event.preventDefault();
        attempt(() => add(event.currentTarget));
      }}
    >
      <div className="devices-row">
        <input
          name="link"
          aria-label="Pairing link"
          placeholder="Paste a pairing link"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          required
        />
        <button type="submit" aria-busy={isPending}>
          Add Device
        </button>
      </div>
      {problem}
    </form>
  );
}
