import type { HostCore } from '../core.ts';
import type { Feature } from './feature.ts';

export class Prompts implements Feature {
  constructor(readonly host: HostCore) {}

  async start(): Promise<void> {}
}
