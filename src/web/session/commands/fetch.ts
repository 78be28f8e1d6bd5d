import { fetchedOnce } from '../../ui/on-demand.tsx';

/** The slash commands' code, which the first page leaves out. */
export const fetchCommands = fetchedOnce(() => import('./face.ts'));
