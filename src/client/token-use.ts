// Where a Session's tokens went, as every face words it.
import type { CacheMiss, TokenUse } from '../contract/statistics.ts';
import { counted, head, tail } from '../contract/text.ts';

const causes: Record<CacheMiss['cause'], string> = {
  first: 'First request',
  model: 'Model or effort changed',
  system: 'System prompt changed',
  tools: 'Tools changed',
  masking: 'Old output left out',
  compaction: 'Compaction',
  rewind: 'Rewind',
  idle: 'Idle too long',
  provider: "The provider's own miss",
};

/** A name must leave room for its figure in a narrow terminal. */
const nameLength = 56;

/** Only those that have rows. Each row is a name and a number of tokens. */
export function tokenTables(use: TokenUse): { title: string; rows: [string, string][] }[] {
  const { cache, maskedResults } = use;
  const byCause = cache?.causes.map(({ cause, count, tokens }) => ({
    name: `${causes[cause]}, ${counted(count, 'time')}`,
    tokens,
  }));
  const latest = cache?.latest.toReversed().map(({ at, cause, tokens, actorPath }) => ({
    name: `${timeOf(at)} ${causes[cause]}${actorPath ? ` in ${actorPath}` : ''}`,
    tokens,
  }));
  const masked = maskedResults > 0 ? ` (${counted(maskedResults, 'old result')} left out)` : '';
  const tables = [
    [`Context tokens by tool${masked}`, use.tools],
    ['Largest results', use.results],
    ['Context tokens by file', use.files],
    ['Context tokens by MCP server', use.servers],
    ['Tokens used by agents', use.agents],
    ['Tokens that missed the cache', byCause ?? []],
    ['Latest cache misses', latest ?? []],
  ] as const;
  return tables
    .filter(([, shares]) => shares.length > 0)
    .map(([title, shares]) => ({
      title,
      rows: shares.map(({ name, tokens }) => [shortName(name), tokens.toLocaleString('en')]),
    }));
}

/** The middle goes, since a path's end is what tells it from others. */
function shortName(name: string): string {
  const line = name.replace(/\s+/g, ' ');
  return line.length <= nameLength ? line : `${head(line, nameLength / 2 - 1)}…${tail(line, nameLength / 2)}`;
}

function timeOf(at: number): string {
  const time = new Date(at);
  const isToday = time.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: 'short', day: 'numeric' } as const);
  return time.toLocaleString('en', { ...day, hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
}
