// Where a Session's tokens went. It is worked out when asked for, so a turn pays nothing for it.

import { relative, resolve } from 'node:path';
import { isMasked } from '../../actors/run/masking.ts';
import { serverIn } from '../../actors/run/mcp-search.ts';
import { withinBudget } from '../../actors/run/result-budget.ts';
import type { SessionParts } from '../../actors/session-parts.ts';
import { labelOf, type ToolEntry } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import type { CacheMiss, TokenUse } from '../../contract/statistics.ts';
import { oneLine } from '../../contract/text.ts';
import { estimateEntry } from '../../providers/estimate.ts';
import { cacheMisses } from '../../store/cache-misses.ts';
import { agentUsage } from '../../store/queries.ts';
import { isInside } from '../../tools/real-path.ts';

type Share = TokenUse['tools'][number];

export async function tokenUse({
  id,
  journal,
  transcript,
  project,
  services,
}: SessionParts): Promise<TokenUse> {
  await journal.stored();
  const { read } = services.store;
  const { resultBudget = Infinity, serverSchemas = {} } = journal.row.lastRequest ?? {};
  const calls = withinBudget(await transcript.entries(), resultBudget).filter((it) => it.type === 'tool');
  const by = (namesOf: (call: ToolEntry) => string[]): Share[] =>
    calls.flatMap((call) =>
      namesOf(call).map((name, _, all) => ({ name, tokens: Math.round(estimateEntry(call) / all.length) })),
    );
  const schemas = Object.entries(serverSchemas).map(([name, tokens]) => ({ name, tokens }));
  const results = calls.map((call) => ({
    itemId: call.id,
    name: oneLine(labelOf(call.tool), limits.labelLength),
    tokens: estimateEntry(call),
  }));
  const misses = await cacheMisses(read, id);
  return {
    tools: largest(summed(by(({ tool }) => [tool.name]))),
    results: largest(results),
    files: largest(summed(by((call) => filesOf(call, project.workDir)))),
    servers: largest(summed([...schemas, ...by(({ tool }) => [serverIn(tool.name) ?? []].flat())])),
    maskedResults: calls.filter(isMasked).length,
    agents: largest(journal.row.agentCount ? await agentUsage(read, id) : []),
    ...(misses && { cache: { causes: byCause(misses), latest: misses.slice(-limits.tokenUseRows) } }),
  };
}

/** A search names a place, but what it gives is not that file. */
function filesOf({ tool: { name, input, files = [] } }: ToolEntry, workDir: string): string[] {
  if (name === 'apply_patch') return files.map(({ path }) => path);
  const { path } = Object(input);
  if (!['read', 'write', 'edit'].includes(name) || typeof path !== 'string') return [];
  const whole = resolve(workDir, path);
  return [isInside(whole, workDir) ? relative(workDir, whole) || '.' : whole];
}

function summed(shares: Share[]): Share[] {
  const sums = new Map<string, number>();
  for (const { name, tokens } of shares) sums.set(name, (sums.get(name) ?? 0) + tokens);
  return [...sums].map(([name, tokens]) => ({ name, tokens }));
}

function largest<Item extends { tokens: number }>(items: Item[]): Item[] {
  return items.sort((a, b) => b.tokens - a.tokens).slice(0, limits.tokenUseRows);
}

function byCause(misses: CacheMiss[]): NonNullable<TokenUse['cache']>['causes'] {
  const sums = [...new Set(misses.map(({ cause }) => cause))].map((cause) => {
    const own = misses.filter((it) => it.cause === cause);
    return { cause, count: own.length, tokens: own.reduce((total, { tokens }) => total + tokens, 0) };
  });
  return sums.sort((a, b) => b.tokens - a.tokens);
}
