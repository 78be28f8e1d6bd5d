/** The time of lifecycles: backoffs, deadlines and unloading. A test may move it by hand. */
export interface Clock {
  now(): number;
  setTimeout(callback: () => void, delayMs: number): unknown;
  clearTimeout(timer: unknown): void;
  /** A clock that is moved by hand has no pauses to leave out. */
  awake?: Clock;
}

/** For deadlines that judge outside work: their timers stand still while the Host is suspended or asleep. */
export function withoutPauses(clock: Clock): Clock {
  return clock.awake ?? clock;
}
