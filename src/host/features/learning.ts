import type { HostCore } from '../core.ts';
import type { Feature } from './feature.ts';

export class Learning implements Feature {
  constructor(readonly host: HostCore) {}

  async start(): Promise<void> {}
}
