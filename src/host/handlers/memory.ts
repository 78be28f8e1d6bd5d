export const memoryHandlers = {};
