import { z } from 'zod';
import { count, id } from '../common.ts';
import { registration, registrationId, runningAgent } from '../registration.ts';
import { nothing, read, write } from './declare.ts';

const args = ['registrationId'] as const;

export const registrationMethods = {
  'registrations.list': read({
    doc: 'The outside agents that `agents.spawn` may name, by name.',
    params: {},
    result: z.array(registration),
  }),
  'registrations.listRunning': read({
    doc: 'The outside agents that have a process in a Project, by a registration or as a provider.',
    params: { projectId: id },
    result: z.array(runningAgent),
  }),
  'registrations.upsert': write({
    doc: 'Registers an outside agent, enabled unless it says otherwise. Replacing one takes its `expectedRevision`, and is a `conflict` when that is stale.',
    params: {
      ...registration.omit({ revision: true }).partial({ enabled: true }).shape,
      expectedRevision: count.optional(),
    },
    result: registration,
  }),
  'registrations.setEnabled': write({
    doc: 'A disabled agent takes no new turn, and the model is not told of it. A `conflict` when stale.',
    args,
    params: { registrationId, enabled: z.boolean(), expectedRevision: count },
    result: registration,
  }),
  'registrations.remove': write({
    doc: 'Forgets an outside agent. A turn that is running goes on. A `conflict` when stale.',
    args,
    params: { registrationId, expectedRevision: count },
    result: nothing,
  }),
};
