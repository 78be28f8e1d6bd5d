/** Whether the page is used with a finger, and so probably with no keys. */
export function isTouch(): boolean {
  return matchMedia('(pointer: coarse)').matches;
}
