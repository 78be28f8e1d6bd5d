export const registrationMethods = {};
