export const registrationLimits = {
  /** Each enabled one is a line of every system prompt. Past it: `overloaded`. */
  registrations: 64,
  /** A registration is held in memory, and its command must fit the OS. Past it: `too_large`. */
  registrationLength: 32_768,
  /** Each is a large process, and one that starts Troupe may start itself. Past it an idle one ends, or the Run fails. */
  outsideAgents: 16,
  /** A program that is no ACP agent never answers. Past it, it is ended: `timeout`. */
  outsideStartMs: 60_000,
  /** Time to confirm a Stop, with room left in `stopConfirmMs` to kill it. Past it, it is ended. */
  outsideCancelMs: 3000,
  /** Time to exit by itself once its stdin has closed. Past it: SIGTERM. */
  outsideLeaveMs: 1000,
  /** An outside agent that nobody talks to gives back its memory after this. */
  outsideIdleMs: 600_000,
  /** Each is held in memory until the turn ends. Past it the agent is ended: `output_limit`. */
  outsideCallsPerTurn: 5000,
  /** The history that an outside agent missed must leave room in its window. Past it the middle is cut. */
  outsideHistoryLength: 200_000,
} as const;
