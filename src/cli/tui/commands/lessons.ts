import { randomUUID } from 'node:crypto';
import type { Lesson, LessonState, LessonSummary } from '../../../contract/lesson.ts';
import type { App } from '../app.ts';
import { leaveIt, offer, printWhole } from './menus.ts';

type Decision = 'trust' | 'promote' | 'disable' | 'rollback' | 'reject';
type Offered = [Decision, label: string, hint: string];

const trust: Offered = ['trust', 'Trust it', 'makes it a skill of this Project'];
const disable: Offered = ['disable', 'Disable it', 'takes it out of use'];
const reject: Offered = ['reject', 'Reject it', 'for good'];
const decisions: Record<LessonState, Offered[]> = {
  drafting: [reject],
  ready: [trust, reject],
  active: [
    ['promote', 'Promote it', 'makes it a skill in every Project'],
    disable,
    ['rollback', 'Roll it back', 'to a draft'],
  ],
  promoted: [disable, ['rollback', 'Roll it back', 'to this Project alone']],
  disabled: [trust, reject],
  rejected: [],
  failed: [],
};

/** The draft comes while the person may be typing, so it opens no list. */
export async function learn(app: App): Promise<void> {
  const { learning, runs } = app.client;
  const { lessonId, runId } = await learning.review({ sessionId: app.shown.id, requestId: randomUUID() });
  app.say('Drafting a skill from this Session. You can go on meanwhile.');
  await runs.await(runId);
  const lesson = await learning.get(lessonId);
  if (lesson.state === 'failed') throw new Error(`No lesson was drafted. ${lesson.error}`);
  if (lesson.state === 'ready')
    app.say(`Drafted ${nameOf(lesson)}. It is not used until you read and trust it, in /lessons.`);
}

export async function lessons(app: App): Promise<void> {
  const all = await app.client.learning.list({ projectId: app.projectId });
  if (all.length === 0) return app.say('There are no lessons. /learn drafts a skill from this Session.');
  await offer(
    app,
    'Lessons',
    all.toReversed().map((lesson) => ({
      label: nameOf(lesson),
      hint: [lesson.state, lesson.error ?? lesson.draft?.description].filter(Boolean).join(' · '),
      run: async () => judge(app, await app.client.learning.get(lesson.lessonId)),
    })),
  );
}

async function judge(app: App, lesson: Lesson): Promise<void> {
  const { lessonId, state, draft } = lesson;
  const { learning } = app.client;
  const decide = (decision: Decision): Promise<Lesson> =>
    decision === 'trust'
      ? learning.trust(lessonId, { fingerprint: draft?.fingerprint ?? '' })
      : learning[decision](lessonId);
  if (draft) printWhole(app, 'The whole draft', draft.text);
  if (lesson.error || decisions[state].length === 0) sayState(app, lesson);
  if (decisions[state].length === 0) return;
  await offer(app, `${nameOf(lesson)} is ${state}`, [
    leaveIt,
    ...decisions[state].map(([decision, label, hint]) => ({
      label,
      hint,
      run: async () => sayState(app, await decide(decision)),
    })),
  ]);
}

function sayState(app: App, lesson: Lesson): void {
  app.say([`${nameOf(lesson)} is ${lesson.state}.`, lesson.error ?? lesson.path].filter(Boolean).join('\n'));
}

function nameOf({ draft }: LessonSummary): string {
  return draft?.name ?? 'A lesson with no draft';
}
