export const learningHandlers = {};
