import type { lessonMachine } from '../../machines/lesson.ts';
import { at, runId, type Samples, sessionId } from './sample.ts';

const fingerprint = 'fingerprint-1';
const draft = { name: 'release', description: 'How to release.', text: 'Tag it.', fingerprint };

export const lesson: Samples<typeof lessonMachine> = {
  starts: { review: { lessonId: 'lesson-1', projectId: 'project-1', sessionId, runId, createdAt: at } },
  events: () => [
    { type: 'draft.written', draft },
    { type: 'draft.failed', error: 'The Run was stopped.' },
    { type: 'lesson.trusted', fingerprint },
    { type: 'lesson.trusted', fingerprint: 'of-another-text' },
    { type: 'lesson.promoted' },
    { type: 'lesson.disabled' },
    { type: 'lesson.rolledBack' },
    { type: 'lesson.rejected' },
    { type: 'file.settled' },
    { type: 'file.failed', error: 'The disk is full.' },
    { type: 'owner.lost' },
  ],
};
