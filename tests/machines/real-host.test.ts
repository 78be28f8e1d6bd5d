import { describe } from 'vitest';
import { exit } from './host/exit.ts';
import { input } from './host/input.ts';
import { interaction } from './host/interaction.ts';
import { playPaths } from './host/play.ts';
import { run } from './host/run.ts';
import { session } from './host/session.ts';
import { toolCall } from './host/tool-call.ts';

// A real Host is taken along each generated path. After every step, what a client sees must be what the model says.
describe.each([session, input, run, toolCall, interaction, exit])('a real $machine.id', (play) =>
  playPaths(play),
);
