import type { mcpServerMachine } from '../../machines/mcp-server.ts';
import type { Samples } from './sample.ts';

export const mcpServer: Samples<typeof mcpServerMachine> = {
  starts: {
    enabled: { enabled: true },
    disabled: { enabled: false },
    invalid: { enabled: true, error: 'It needs a "command" or a "url".' },
  },
  events: () => [
    { type: 'server.needed' },
    { type: 'restart.requested' },
    { type: 'tools.listed' },
    { type: 'call.started' },
    { type: 'calls.ended' },
    { type: 'link.lost', error: 'It exited with code 1.' },
    { type: 'process.ended' },
  ],
};
