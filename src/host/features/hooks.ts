import type { HostCore } from '../core.ts';
import type { HostOptions } from '../options.ts';
import type { Feature } from './feature.ts';

export class Hooks implements Feature {
  constructor(
    readonly host: HostCore,
    readonly options: HostOptions,
  ) {}

  async start(): Promise<void> {}
}
