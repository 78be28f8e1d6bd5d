// Vitest's global set-up: builds the package, if its sources are newer.
export { setUp as setup } from '../../scripts/set-up.mjs';
