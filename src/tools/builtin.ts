import { askUser, exitPlanMode, todoWrite } from './conversation.ts';
import { edit } from './files/edit.ts';
import { read } from './files/read.ts';
import { write } from './files/write.ts';
import { glob } from './search/glob.ts';
import { grep } from './search/grep.ts';
import { bash } from './shell/bash.ts';
import { jobInput } from './shell/job-input.ts';
import { jobKill, jobOutput } from './shell/jobs.ts';
import type { Tool } from './tool.ts';
import { webFetch } from './web/web-fetch.ts';
import { webSearch } from './web/web-search.ts';

/** Their order is part of every request's cached prefix. */
export const builtinTools: readonly Tool[] = [
  read,
  write,
  edit,
  glob,
  grep,
  bash,
  jobOutput,
  jobKill,
  webFetch,
  webSearch,
  todoWrite,
  askUser,
  exitPlanMode,
  jobInput,
];
