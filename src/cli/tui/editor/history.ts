import type { ProductClient } from '../../../client/node.ts';
import { makeWhole } from '../../../client/whole-item.ts';
import { hasCode } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Session } from '../../../contract/session.ts';

const recentSessions = 5;

/** What was said lately in the Project, oldest first and this Session's last. The Host has it, so no file does. */
export async function earlierInputs(client: ProductClient, { id, projectId }: Session): Promise<string[]> {
  const { sessions } = await client.sessions.list({ projectId, limit: recentSessions });
  const ids = [...new Set([id, ...sessions.map((session) => session.id)])].reverse();
  return (await Promise.all(ids.map((sessionId) => pageOf(client, sessionId)))).flatMap(({ texts }) => texts);
}

/** All that a search looks through, a page at a time and the newest page first. */
export async function* allInputs(client: ProductClient, projectId: string): AsyncGenerator<string[]> {
  const { sessions } = await client.sessions.list({ projectId, limit: limits.searchedSessions });
  for (const { id } of sessions) {
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || (cursor && pages < limits.searchedPages); pages++) {
      const page = await pageOf(client, id, cursor);
      cursor = page.nextCursor;
      yield page.texts;
    }
  }
}

async function pageOf(
  client: ProductClient,
  sessionId: string,
  cursor?: string,
): Promise<{ texts: string[]; nextCursor?: string }> {
  try {
    const { items, nextCursor } = await client.sessions.readHistory(sessionId, {
      cursor,
      limit: limits.pageRecords,
    });
    const said = items.filter(({ type, text, from }) => type === 'user' && !from && text);
    const whole = await Promise.all(said.map((item) => makeWhole(client, sessionId, item)));
    return { texts: whole.map(({ text }) => text), nextCursor };
  } catch (error) {
    // It was deleted since it was listed.
    if (hasCode(error, 'not_found')) return { texts: [] };
    throw error;
  }
}
