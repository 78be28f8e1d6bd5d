export const promptLimits = {} as const;
