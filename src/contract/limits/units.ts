export const KiB = 1024;
export const MiB = 1024 * KiB;

/** A timer of more than this fires at once. */
export const longestTimerMs = 2 ** 31 - 1;
