import { Component, type ReactNode, useState } from 'react';
import { messageOf } from '../../contract/errors.ts';
import { visible } from '../session/text/visible.ts';
import { Notice } from './notices.tsx';

interface Attempt {
  /** Runs an intent. If it fails, `problem` says why. */
  attempt(intent: () => Promise<unknown>): void;
  isPending: boolean;
  problem: ReactNode;
}

export function useAttempt(): Attempt {
  const [{ isPending, error }, setOutcome] = useState<{ isPending: boolean; error?: unknown }>({
    isPending: false,
  });
  function attempt(intent: () => Promise<unknown>): void {
    if (isPending) return;
    setOutcome({ isPending: true });
    intent().then(
      () => setOutcome({ isPending: false }),
      (error) => setOutcome({ isPending: false, error }),
    );
  }
  return { attempt, isPending, problem: <Problem error={error} /> };
}

export function Problem({ error }: { error: unknown }): ReactNode {
  if (!error) return null;
  return (
    <p className="shell-problem" role="alert">
      {visible(messageOf(error))}
    </p>
  );
}

/** Keeps a pane that throws, or whose code is gone since an upgrade, from blanking the page. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override componentDidCatch(error: unknown): void {
    reportError(error);
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Notice title="This part of the page failed">
        <p>Your work is with the Host, and is not affected.</p>
        <Problem error={this.state.error} />
        <button type="button" className="primary" onClick={() => location.reload()}>
          Reload
        </button>
      </Notice>
    );
  }
}
