import type { outsideAgentMachine } from '../../machines/outside-agent.ts';
import type { Samples } from './sample.ts';

export const outsideAgent: Samples<typeof outsideAgentMachine> = {
  starts: { agent: { name: 'gemini-cli' } },
  events: () => [
    { type: 'conversation.opened' },
    { type: 'turn.began' },
    { type: 'turn.ended', tidy: true },
    { type: 'turn.ended', tidy: false },
    { type: 'stop.requested' },
    { type: 'end.requested', fault: { kind: 'auth', message: 'needs a login.' } },
    { type: 'process.ended', gone: true },
    { type: 'process.ended', gone: false },
  ],
};
