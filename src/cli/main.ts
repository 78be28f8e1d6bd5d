#!/usr/bin/env node
import { CommanderError } from 'commander';
import { explained } from '../system/own-fault.ts';
import { exitCodeOf, exitCodes, Interrupted } from './exit.ts';
import { flush, note, noteError } from './output.ts';
import { runCommand } from './program.ts';

try {
  await runCommand(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has already printed its help, or its complaint.
    process.exitCode = error.exitCode && exitCodes.usage;
  } else {
    if (!(error instanceof Interrupted)) noteError(explained(error));
    else if (error.message) note(error.message);
    process.exitCode = exitCodeOf(error);
  }
}

await flush();
// A socket that is still closing, or a stdin that is still open, is no reason to stay.
process.exit();
