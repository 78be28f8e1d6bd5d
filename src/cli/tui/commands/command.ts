import type { App } from '../app.ts';

export interface Command {
  name: string;
  /** What may follow the name. */
  takes?: string;
  about: string;
  /** It works with no Host. */
  offline?: boolean;
  run(app: App, argument: string): unknown;
}
