export const learningMethods = {};
