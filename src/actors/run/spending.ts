// What a Run and its agents have spent, against `maxCostUsd`.
import { configError } from '../../contract/errors.ts';
import type { ModelFailure } from '../../contract/model.ts';
import { type Pricing, pricingAt } from '../../providers/prices.ts';
import type { SessionParts } from '../session-parts.ts';
import type { Route } from './route.ts';

/** Nothing where the price is unknown. */
export async function pricingOf({ provider, model }: Route): Promise<Pricing | undefined> {
  return provider.price ? pricingAt(provider.price) : provider.server?.pricingOf(model);
}

/** Why no more may be sent, if the budget is spent. Throws where a request could not be counted against it. */
export async function overBudget(
  session: SessionParts,
  runId: string,
  route: Route,
): Promise<ModelFailure | undefined> {
  const { maxCostUsd } = session.settings.current();
  if (maxCostUsd === undefined) return undefined;
  const { provider, model } = route;
  if (!provider.server?.habitsOf(model).isSelfHosted && (provider.launch || !(await pricingOf(route)))) {
    const wayOut = provider.launch
      ? 'Unset it'
      : `Give "${provider.name}" a "price" in config.json, or unset it`;
    throw configError(
      `The price of ${model} on "${provider.name}" is unknown, so maxCostUsd can't be kept. ${wayOut}.`,
    );
  }
  const spent = session.root.journal.row.spending?.[payerOf(session, runId)] ?? 0;
  if (spent < maxCostUsd) return undefined;
  const dollars = (usd: number): string => `$${Number(usd.toPrecision(3))}`;
  const message = `The turn has spent about ${dollars(spent)}, and its budget is ${dollars(maxCostUsd)} (maxCostUsd). Continue it to spend as much again.`;
  return { kind: 'budget', retryable: false, message };
}

/** It is kept in the Session's row, since a Run that waits for a person outlives its Host. */
export function noteSpending(session: SessionParts, runId: string, usd: number): void {
  const { root, agents } = session;
  const { row } = root.journal;
  const payer = payerOf(session, runId);
  const stillPaying = [
    row.session.runId,
    ...agents.active.map(({ turn }) => turn?.parentRunIds[0] ?? turn?.runId),
  ];
  const kept = Object.entries(row.spending ?? {}).filter(([id]) => stillPaying.includes(id));
  row.spending = { ...Object.fromEntries(kept), [payer]: (row.spending?.[payer] ?? 0) + usd };
}

/** The outermost Run that this one works for. */
function payerOf({ agents, actorPath }: SessionParts, runId: string): string {
  return agents.find(actorPath)?.turn?.parentRunIds[0] ?? runId;
}
