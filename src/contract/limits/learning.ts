export const learningLimits = {
  /** They are listed whole. At it the oldest failed or rejected one goes; with none such: `overloaded`. */
  lessonsPerProject: 200,
  /** A person has to read a draft whole. Past it the lesson fails. */
  lessonLength: 20_000,
  /** A lesson keeps its own transitions, since it outlives its Session. Past it the oldest go. */
  lessonTransitions: 50,
} as const;
