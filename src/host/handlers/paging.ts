import type { z } from 'zod';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';

export const defaultPageSize = 50;

/** Cursors are opaque, and bound to the list that gave them: `scope` names its kind and its Session. */
export function toCursor(scope: string[], position: unknown): string {
  return Buffer.from(JSON.stringify([scope.join('\n'), position])).toString('base64url');
}

export function fromCursor<Position>(
  cursor: string | null | undefined,
  scope: string[],
  schema: z.ZodType<Position>,
): Position | undefined {
  if (cursor === undefined || cursor === null) return undefined;
  try {
    const [given, position] = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    if (given === scope.join('\n')) return schema.parse(position);
  } catch {
    // Whatever is wrong with it, the answer is the same.
  }
  throw new TroupeError(
    'invalid_params',
    'This cursor is not one that this list gave. Start again without it.',
  );
}

/** `rows` were read with one more than `limit`, to tell whether there is a next page. */
export function pageOf<Row>(
  rows: Row[],
  limit: number,
  cursorAfter: (last: Row) => string,
): { rows: Row[]; nextCursor?: string } {
  const last = rows[limit - 1];
  return rows.length > limit && last
    ? { rows: rows.slice(0, limit), nextCursor: cursorAfter(last) }
    : { rows };
}

/** As many of the first as fit one page, and always at least one. */
export function fitting<Member>(members: Member[]): Member[] {
  let length = 0;
  const over = members.findIndex((member) => {
    length += JSON.stringify(member).length;
    return length > limits.pageLength;
  });
  return over < 0 ? members : members.slice(0, Math.max(1, over));
}
