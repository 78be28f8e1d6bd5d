import { useCallback, useEffect, useMemo, useState } from 'react';
import { patiently } from '../../client/away.ts';
import type { ProductClient } from '../../client/product-client.ts';
import { type ReadTrace, readTrace } from '../../client/read-trace.ts';
import { messageOf } from '../../contract/errors.ts';
import type { ListedRun } from '../../contract/methods/inspection.ts';
import type { Result } from '../../contract/methods/table.ts';
import type { Live } from './use-live.ts';

type Change<Value> = (earlier: Value | undefined) => Promise<Value>;

/** A value that is read on from its last version, one read at a time. It starts afresh when `subject` changes. */
function useReader<Value>(subject: unknown): {
  value?: Value;
  fault?: string;
  read(change: Change<Value>): void;
} {
  const reader = useMemo(
    () => ({
      subject,
      value: undefined as Value | undefined,
      due: new Set<Change<Value>>(),
      turn: Promise.resolve(),
    }),
    [subject],
  );
  const [outcome, setOutcome] = useState<{ reader: object; fault?: string }>();
  const read = useCallback(
    (change: Change<Value>) => {
      if (reader.due.has(change)) return;
      reader.due.add(change);
      reader.turn = reader.turn.then(async () => {
        reader.due.delete(change);
        try {
          reader.value = await patiently(() => change(reader.value));
          setOutcome({ reader });
        } catch (error) {
          setOutcome({ reader, fault: messageOf(error) });
        }
      });
    },
    [reader],
  );
  return { value: reader.value, fault: outcome?.reader === reader ? outcome.fault : undefined, read };
}

/** One Run's trace, kept up with the Session. */
export function useTrace(
  client: ProductClient,
  runId: string | undefined,
  live: Live,
): { trace?: ReadTrace; fault?: string } {
  const { value, fault, read } = useReader<ReadTrace>(runId);
  const readOn = useMemo(
    () => runId && ((earlier?: ReadTrace) => readTrace(client, runId, earlier)),
    [client, runId],
  );
  useEffect(() => {
    if (readOn && live) read(readOn);
  }, [read, readOn, live]);
  return { trace: value, fault };
}

const pageSize = 30;

/** The newest Runs, and as many older pages as were asked for. */
export function useRuns(
  client: ProductClient,
  live: Live,
): { runs: ListedRun[]; showOlder?(): void; fault?: string } {
  const sessionId = live.session.id;
  const { value, fault, read } = useReader<Result<'inspect.runs'>>(sessionId);
  const readNewest = useCallback<Change<Result<'inspect.runs'>>>(
    async (earlier) => {
      const page = await client.inspect.runs(sessionId, { limit: pageSize });
      const joint = earlier?.runs.findIndex(({ runId }) => runId === page.runs.at(-1)?.runId) ?? -1;
      return earlier && joint >= 0
        ? { ...earlier, runs: [...page.runs, ...earlier.runs.slice(joint + 1)] }
        : page;
    },
    [client, sessionId],
  );
  // Not when the list changes: it may be ahead of the view, and would then read itself again and again.
  useEffect(() => {
    const [listed, newest] = [value?.runs[0], live.runs.at(-1)];
    if (listed?.runId !== newest?.runId || listed?.phase !== newest?.phase) read(readNewest);
  }, [read, readNewest, live]);

  const showOlder = (): void =>
    read(async (earlier = { runs: [] }) => {
      if (!earlier.nextCursor) return earlier;
      const page = await client.inspect.runs(sessionId, { cursor: earlier.nextCursor, limit: pageSize });
      return { ...page, runs: [...earlier.runs, ...page.runs] };
    });
  return { runs: value?.runs ?? [], showOlder: value?.nextCursor ? showOlder : undefined, fault };
}
