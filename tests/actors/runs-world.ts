export const fullAccess = { permissionMode: 'full-access' } as const;
export const tool = (name: string, run) => ({ name, description: '', inputSchema: { type: 'object' }, run });
