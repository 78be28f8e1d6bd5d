export const mcpHandlers = {};
