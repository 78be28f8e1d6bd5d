import type { ProductClient } from '../client/node.ts';
import { hasCode } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { usageError } from './exit.ts';

// Only of the ids that Troupe makes, and long enough that neither a slip nor a program's `job-1` finds another Session.
const madeId = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const start = /^[0-9a-f]{6}[0-9a-f-]{0,29}$/;

/** The id that a person gave the start of. One that names no Session stays as it is, for the Host to refuse. */
export async function wholeId({ sessions }: ProductClient, given: string): Promise<string> {
  if (!start.test(given)) return given;
  try {
    return (await sessions.read(given)).id;
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
  }
  const found = new Set<string>();
  for (const archived of [false, true]) {
    let cursor: string | undefined;
    do {
      const page = await sessions.list({ archived, cursor, limit: limits.pageRecords });
      for (const { id } of page.sessions) if (id.startsWith(given) && madeId.test(id)) found.add(id);
      cursor = page.nextCursor;
    } while (cursor);
  }
  const [id = given, other] = found;
  if (other) throw usageError(`More than one Session's id starts with "${given}": ${[...found].join(', ')}.`);
  return id;
}
