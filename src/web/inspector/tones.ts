const tones = {
  ok: ['completed', 'submitted', 'answered'],
  warn: [
    'waiting',
    'asking',
    'pending',
    'parked',
    'paused',
    'backingOff',
    'awaitingReset',
    'looping',
    'stopping',
    'interrupted',
    'stopped',
  ],
  danger: ['failed', 'expired', 'rejected'],
  unknown: ['unknown', 'host lost', 'unverified'],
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

/** A workflow's `flow` speaks for all its regions. */
export function leafOf(state: string): string {
  return (/(?<=^|,)flow\.\w+/.exec(state)?.[0] ?? state).replace(/[^,]*\.(?=[^,])/g, '');
}

/** The theme's colour for a state or an outcome. Work in progress has the accent. */
export function toneOf(state: string): string {
  // A pending step waits for other steps, and not for a person.
  if (/^steps\..*\.pending$/.test(state)) return 'muted';
  return Object.entries(tones).find(([, names]) => names.includes(leafOf(state)))?.[0] ?? 'accent';
}
