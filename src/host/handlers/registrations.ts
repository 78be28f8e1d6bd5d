export const registrationHandlers = {};
