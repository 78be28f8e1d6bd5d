const tones = {
  ok: ['completed', 'submitted', 'answered'],
  warn: [
    'waiting',
    'asking',
    'pending',
    'parked',
    'paused',
    'backingOff',
    'stopping',
    'interrupted',
    'stopped',
  ],
  danger: ['failed', 'expired', 'rejected'],
  unknown: ['unknown', 'host lost'],
  muted: [
    'idle',
    'queued',
    'not_executed',
    'withdrawn',
    'dropped',
    'cancelled',
    'abandoned',
    'deleted',
    'skipped',
    'ended',
  ],
};

/** Of parallel regions the first speaks for all, as a workflow's `flow` does. */
export function leafOf(state: string): string {
  return state.split(',', 1).join('').replace(/.*\./, '');
}

/** The theme's colour for a state or an outcome. Work in progress has the accent. */
export function toneOf(state: string): string {
  // A pending step waits for other steps, and not for a person.
  if (/^steps\..*\.pending$/.test(state)) return 'muted';
  return Object.entries(tones).find(([, names]) => names.includes(leafOf(state)))?.[0] ?? 'accent';
}
