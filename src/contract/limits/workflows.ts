export const workflowLimits = {} as const;
