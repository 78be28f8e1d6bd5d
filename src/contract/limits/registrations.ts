export const registrationLimits = {} as const;
