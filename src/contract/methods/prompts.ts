export const promptMethods = {};
