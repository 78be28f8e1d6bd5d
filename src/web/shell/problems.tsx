import { Component, type ReactNode, useEffect, useState } from 'react';
import { HostAway } from '../../client/away.ts';
import { faultText } from '../ui/fault.tsx';
import { isSecondClick } from '../ui/second-click.ts';
import { useIsMounted } from '../ui/use-is-mounted.ts';
import { Notice, tellLate } from './notices.tsx';

interface Attempt {
  /** Runs an intent. If it fails, `problem` says why. */
  attempt(intent: () => Promise<unknown>): void;
  isPending: boolean;
  problem: ReactNode;
}

/** Acts once at a time, and once for a double click. */
export function useAttempt(): Attempt {
  const [{ isPending, error }, setOutcome] = useState<{ isPending: boolean; error?: unknown }>({
    isPending: false,
  });
  const isShown = useIsMounted();
  function attempt(intent: () => Promise<unknown>): void {
    if (isPending || isSecondClick()) return;
    setOutcome({ isPending: true });
    intent().then(
      () => setOutcome({ isPending: false }),
      (error) =>
        isShown()
          ? setOutcome({ isPending: false, error })
          : tellLate(`About your earlier action: ${faultText(error)}`),
    );
  }
  return { attempt, isPending, problem: <Problem error={error} /> };
}

/** That the Host is away is shown only until it is back. */
export function Problem({ error }: { error: unknown }): ReactNode {
  const [stale, setStale] = useState<unknown>();
  useEffect(() => {
    if (error instanceof HostAway) void error.over.then(() => setStale(error));
  }, [error]);
  if (!error || error === stale) return null;
  return (
    <p className="shell-problem" role="alert">
      {faultText(error)}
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
