import type { LessonSummary } from '../contract/lesson.ts';

/** What a lesson's name does that its state does not tell. The Host knows nothing of the faces' own commands. */
export function lessonWarning(
  { draft, state, hiddenBy }: LessonSummary,
  builtInNamed: (name: string) => unknown,
): string | undefined {
  if (hiddenBy) return `It is not used here, since the skill in ${hiddenBy} has its name.`;
  if (!draft || state === 'rejected' || !builtInNamed(draft.name)) return undefined;
  return `While it is trusted, /${draft.name} calls it, and the built-in command is //${draft.name}.`;
}
