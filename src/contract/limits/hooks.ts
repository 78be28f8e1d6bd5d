export const hookLimits = {} as const;
