import type { StateValue } from '../contract/common.ts';
import type { LessonContext } from '../contract/lesson.ts';
import type { Transition } from '../contract/methods/inspection.ts';
import type { Reader } from './reader.ts';

export interface LessonRow {
  id: string;
  projectId: string;
  value: StateValue;
  context: LessonContext;
  /** Every path that may hold its SKILL.md. One is stored here before it is written. */
  paths: string[];
  transitions: Transition[];
}

export function lessonsOf(read: Reader, projectId: string): Promise<LessonRow[]> {
  return read.rows('SELECT data FROM lessons WHERE project_id = ? ORDER BY rowid', projectId);
}

/** Those that were being drafted, or whose files may not match their state. */
export function unfinishedLessons(read: Reader): Promise<LessonRow[]> {
  return read.rows(
    `SELECT lessons.data FROM lessons, json_each(lessons.data, '$.value') AS state
     WHERE state.value IN ('drafting', 'settling', 'stuck')`,
  );
}
