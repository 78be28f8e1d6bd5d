import type { RunError } from '../contract/run.ts';

export const hostLost: RunError = {
  kind: 'host_lost',
  message:
    'The Host was lost while a request or tool was in flight. Its outcome is unknown; nothing was rerun.',
};
export const unconfirmed: RunError = {
  kind: 'unconfirmed',
  message: 'A request or tool did not confirm its end, and may still be running.',
};
