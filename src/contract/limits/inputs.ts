import { MiB } from './units.ts';

export const inputLimits = {
  /** More than any model's window. Past it: `too_large`. */
  inputTextBytes: 4 * MiB,
  /** About what providers take. Past it: `too_large`. */
  imageBytes: 10 * MiB,
  /** The same, and a view names each. Past it: `too_large`. */
  imagesPerInput: 100,
  /** A context's images are held in memory, in base64. Past it the model is told that the oldest are gone. */
  contextImageLength: 32 * MiB,
  /** A Session's queue is held in memory and shown whole. Past its number or its text: `overloaded`. */
  queuedInputs: 1000,
  queuedLength: 32 * MiB,
  /** A loaded Session with up to this many Inputs knows their ids, and tells a new one without asking the store. */
  knownInputIds: 1000,
  /** Ids and titles are repeated in rows and events. Past it: `invalid_params`. */
  nameLength: 256,
} as const;
