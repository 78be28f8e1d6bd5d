export const promptHandlers = {};
