import { notFound } from '../../contract/errors.ts';
import type { Provider } from '../../providers/catalog.ts';
import type { HostCore } from '../core.ts';
import type { Feature } from './feature.ts';

export class Registrations implements Feature {
  constructor(readonly host: HostCore) {}

  async start(): Promise<void> {}

  provider(registrationId: string): Provider {
    throw notFound('registration', registrationId);
  }
}
