export const mcpLimits = {} as const;
