let latest: MouseEvent | undefined;
addEventListener('click', (event) => (latest = event), { capture: true });

/**
 * Whether the second click of a double click is being handled. It must start nothing: the first one's work
 * may be done by now, and another button may have taken that one's place.
 */
export function isSecondClick(): boolean {
  return latest !== undefined && latest.eventPhase !== Event.NONE && latest.detail > 1;
}
