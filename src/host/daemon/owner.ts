// For `daemon status` and `stop`, which ask the database when no Host answers.
export { liveOwner } from '../../store/owner.ts';
