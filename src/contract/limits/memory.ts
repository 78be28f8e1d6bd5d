export const memoryLimits = {} as const;
