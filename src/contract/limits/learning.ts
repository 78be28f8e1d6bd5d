export const learningLimits = {} as const;
