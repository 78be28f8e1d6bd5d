import { KiB } from './units.ts';

export const memoryLimits = {
  /** Each note adds a line to every request. Past it: `overloaded`, and notes added by hand are left out. */
  notesPerProject: 100,
  /** The model reads a note whole. Past it: `too_large`, and a note written by hand is left out. */
  noteBytes: 16 * KiB,
  /** A note's first line joins the prompt. Past it the line is cut, and the model can read the rest. */
  noteTitleLength: 200,
  /** A person has to read each. Past it the model's `remember` fails. */
  proposalsPerProject: 50,
} as const;
