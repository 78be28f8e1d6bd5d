export const workflowHandlers = {};
