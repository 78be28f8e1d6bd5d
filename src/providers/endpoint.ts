import type { Protocol } from '../contract/provider.ts';
import type { Alias } from './aliases.ts';

/** A provider that is reached over HTTP. */
export interface Endpoint extends Alias {
  name: string;
  protocol: Exclude<Protocol, 'acp'>;
  baseUrl: string;
}
