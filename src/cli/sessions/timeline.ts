import type { ProductClient } from '../../client/product-client.ts';
import { readTrace } from '../../client/read-trace.ts';
import { dateAndTime } from '../../client/wording.ts';
import { duration } from '../../contract/duration.ts';
import { notFound } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ListedRun, Transition } from '../../contract/methods/inspection.ts';
import {
  type ActorNode,
  actorKey,
  flatten,
  type Span,
  spansOf,
  titleOfMachine,
  treeOf,
} from '../../contract/trace.ts';
import { eventName } from '../../machines/chart.ts';
import { colorsFor, columns, note, safe, safeLine, write } from '../output.ts';
import { formats } from './formats.ts';

interface Inspected extends ListedRun {
  tree: ActorNode;
  spans: Span[];
  transitions: Transition[];
}

interface Choice {
  count: number;
  run?: string;
}

const colors = colorsFor(process.stdout);
const barWidth = 24;

/** What the inspector shows, a Run at a time and oldest first. */
export async function printTimeline(
  client: ProductClient,
  sessionId: string,
  options: Choice & { json?: boolean },
): Promise<void> {
  const session = await client.sessions.read(sessionId);
  const { runs, more } = await chosenRuns(client, sessionId, options);
  const asJson = (value: unknown): string => safe(JSON.stringify(value));
  await write(options.json ? `{"session":${asJson(session)},"runs":[` : formats.text.start(session));
  for (const [index, run] of runs.toReversed().entries()) {
    const trace = await readTrace(client, run.runId);
    const { transitions } = trace;
    const whole = { ...run, tree: treeOf(trace, sessionId), spans: spansOf(trace), transitions };
    if (!(await write(options.json ? `${index > 0 ? ',' : ''}\n${asJson(whole)}` : asText(whole)))) return;
  }
  const explain = await client.inspect.explain(sessionId);
  await write(
    options.json
      ? `\n],"explain":${asJson(explain)}}\n`
      : `\n${colors.bold('Now')}, for ${duration(Date.now() - explain.since)}: ${safeLine(explain.text)}\n`,
  );
  if (more) note('There are older turns. Raise --limit to see them.');
}

async function chosenRuns(
  client: ProductClient,
  sessionId: string,
  { count, run }: Choice,
): Promise<{ runs: ListedRun[]; more: boolean }> {
  const runs: ListedRun[] = [];
  let cursor: string | undefined;
  do {
    const limit = run === undefined ? Math.min(count - runs.length, limits.pageRecords) : limits.pageRecords;
    const page = await client.inspect.runs(sessionId, { cursor, limit });
    runs.push(...page.runs.filter(({ runId }) => run === undefined || runId === run));
    if (run !== undefined && runs.length > 0) return { runs, more: false };
    cursor = page.nextCursor;
  } while (cursor && runs.length < count);
  if (run !== undefined) throw notFound('turn of this Session', run);
  return { runs, more: cursor !== undefined };
}

function asText({
  runId,
  phase,
  startedAt,
  endedAt = Date.now(),
  tree,
  spans,
  transitions,
}: Inspected): string {
  const actors = flatten(tree);
  const names = new Map(actors.map(({ node }) => [actorKey(node), node.label ?? '']));
  const offset = (at: number): string => `+${duration(at - startedAt)}`;
  const column = (at: number): number =>
    Math.max(
      0,
      Math.min(barWidth - 1, Math.floor(((at - startedAt) / (endedAt - startedAt || 1)) * barWidth)),
    );
  const sections = {
    Actors: actors.map(({ node, depth }) => [
      `${'· '.repeat(depth)}${titleOfMachine(node.machine)}`,
      node.state,
      node.label ?? '',
    ]),
    Spans: spans.map((span) => {
      const end = span.endedAt ?? endedAt;
      const outcome = span.endedAt === undefined ? 'so far' : span.outcome;
      return [
        offset(span.startedAt),
        '·'
          .repeat(column(span.startedAt))
          .padEnd(column(end) + 1, '█')
          .padEnd(barWidth, '·'),
        duration(end - span.startedAt),
        span.kind,
        outcome ? `${span.label} (${outcome})` : span.label,
      ];
    }),
    Transitions: transitions.map((step) => [
      offset(step.at),
      titleOfMachine(step.machine),
      step.from ? eventName(step.event) : 'start',
      `→ ${step.to}`,
      step.machine === 'run' ? '' : (names.get(actorKey(step)) ?? ''),
    ]),
  };
  const lines = Object.entries(sections).flatMap(([title, rows]) =>
    rows.length > 0 ? [`  ${colors.cyan(title)}`, ...columns(rows).map((line) => `    ${line}`)] : [],
  );
  const facts = `${phase} · ${duration(endedAt - startedAt)} · ${dateAndTime(startedAt)}`;
  return `\n${colors.bold(`Run ${runId}`)} ${facts}\n${lines.join('\n')}\n`;
}
