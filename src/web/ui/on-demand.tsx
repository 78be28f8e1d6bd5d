// The parts of the page whose code is fetched when they are first used, which may be while the Host is away.
import { type ComponentType, type ReactNode, useCallback, useState } from 'react';
import { HostAway } from '../../client/away.ts';
import { limits } from '../../contract/limits.ts';
import { Dialog } from './dialog.tsx';
import { useRead } from './use-read.ts';

type Load<Props> = () => Promise<{ default: ComponentType<Props> }>;

/** A browser remembers a script that failed until a reload, so none is asked for while nothing serves the page. */
export function fetchedOnce<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return async () => {
    if (!loading && !(await isServed())) throw new HostAway(untilServed());
    loading ??= load();
    return loading;
  };
}

async function isServed(): Promise<boolean> {
  const signal = AbortSignal.timeout(limits.connectMs);
  return fetch('/healthz?probe', { signal }).then(
    ({ ok }) => ok,
    () => false,
  );
}

let serving: Promise<void> | undefined;

function untilServed(): Promise<void> {
  serving ??= (async () => {
    do await new Promise((resolve) => setTimeout(resolve, limits.backoffMaxMs));
    while (!(await isServed()));
    serving = undefined;
  })();
  return serving;
}

/** Until the code is there, `standIn` is shown, with the cause if there is one. The rest of the page stays. */
export function onDemand<Props extends object>(
  load: Load<Props>,
  standIn: (cause: ReactNode, props: Props) => ReactNode = (cause) => cause,
): ComponentType<Props> {
  let Part: ComponentType<Props> | undefined;
  const fetchPart = fetchedOnce(async () => {
    Part = (await load()).default;
  });
  return function OnDemand(props) {
    const [isAway, setAway] = useState(false);
    const { error } = useRead(
      useCallback(
        () =>
          fetchPart().catch((fault: unknown) => {
            setAway(fault instanceof HostAway);
            throw fault;
          }),
        [],
      ),
    );
    if (Part) return <Part {...props} />;
    const cause = error
      ? 'This did not load. Reload the page once the Host is back.'
      : isAway && 'This opens once the Host is back.';
    return standIn(
      cause && (
        <p className="shell-problem" role="alert">
          {cause}
        </p>
      ),
      props,
    );
  };
}

export function dialogOnDemand<Props extends { onClose(): void }>(
  title: string,
  load: Load<Props>,
): ComponentType<Props> {
  return onDemand(
    load,
    (cause, { onClose }) =>
      cause && (
        <Dialog title={title} onClose={onClose}>
          {cause}
        </Dialog>
      ),
  );
}
