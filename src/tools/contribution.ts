import type { Env } from '../contract/common.ts';
import type { Config } from '../contract/config.ts';
import type { Project } from '../contract/session.ts';
import { fitsWildcards } from './policy/tool-rules.ts';
import type { Tool } from './tool.ts';

/** What an extension knows of a Run that is about to need it. */
export interface RunFacts {
  /** The Session that people see, also in an agent's Run. */
  sessionId: string;
  runId: string;
  project: Project;
  /** With the Project's own over the user's, if it is trusted. */
  config: Config;
  isTrusted: boolean;
  /** What the Run's owner declared. It may hold keys. */
  env: Env | undefined;
  /** In an agent's Run, the only tools that it may have. It is told of nothing that needs another. */
  ceiling: readonly string[] | undefined;
  /** Aborts when the Run stops. */
  signal: AbortSignal;
}

export function mayUse({ ceiling }: RunFacts, toolName: string): boolean {
  return ceiling?.some((it) => fitsWildcards(toolName, it)) ?? true;
}

/** What an extension adds to a Run. It is part of every request's prefix, so equal files must give equal bytes. */
export interface Contribution {
  /** A section of the system prompt. */
  prompt?: string;
  /** For people alone. */
  notice?: string;
  /** Asked before every request, since a server's tools may change in mid-Run. */
  tools?(): readonly Tool[];
  /** What the model should know once it works on these real paths. It joins the history, and not the prefix. */
  instructionsFor?(paths: string[]): LocalInstructions[];
}

/** One with no `name` says why a file was left out. */
export interface LocalInstructions {
  name?: string;
  text: string;
}

/** Asked once a Run. One that throws is left out of that Run, and people are told why. */
export type Contributor = (run: RunFacts) => Contribution | undefined | Promise<Contribution | undefined>;
