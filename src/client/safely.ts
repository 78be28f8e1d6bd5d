/** Runs a user's callback. Its throw is shown, and harms neither the connection nor other listeners. */
export function safely(callback: () => unknown): void {
  try {
    const outcome = callback();
    if (outcome instanceof Promise) outcome.catch(report);
  } catch (error) {
    report(error);
  }
}

export function report(error: unknown): void {
  console.error('A Troupe listener threw:', error);
}
