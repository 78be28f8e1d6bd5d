import type { Lesson, LessonState, LessonSummary } from '../../contract/lesson.ts';
import { lessonWarning } from '../lesson-warning.ts';
import { type Face, leaveIt, offer, projectOf, showWhole } from './face.ts';

type LessonDecision = 'trust' | 'promote' | 'disable' | 'rollback' | 'reject';
type LessonChoice = [LessonDecision, label: string, hint: string];

const trust: LessonChoice = ['trust', 'Trust it', 'makes it a skill of this Project'];
const disable: LessonChoice = ['disable', 'Disable it', 'takes it out of use'];
const reject: LessonChoice = ['reject', 'Reject it', 'for good'];
const decisions: Record<LessonState, LessonChoice[]> = {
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
export async function learn(face: Face): Promise<void> {
  const { learning, runs } = face.client;
  const { lessonId, runId } = await learning.review({ sessionId: face.sessionId, requestId: face.requestId });
  face.say('Drafting a skill from this Session. You can go on meanwhile.');
  await runs.await(runId);
  const lesson = await learning.get(lessonId);
  if (lesson.state === 'failed') throw new Error(`No lesson was drafted. ${lesson.error}`);
  if (lesson.state === 'ready')
    face.say(`Drafted ${nameOf(lesson)}. It is not used until you read and trust it, in /lessons.`);
}

export async function lessons(face: Face, builtInNamed: (name: string) => unknown): Promise<void> {
  const all = await face.client.learning.list({ projectId: projectOf(face) });
  if (all.length === 0) return face.say('There are no lessons. /learn drafts a skill from this Session.');
  await offer(
    face,
    'Lessons',
    all.toReversed().map((lesson) => ({
      label: nameOf(lesson),
      hint: [lesson.state, lesson.error ?? lessonWarning(lesson, builtInNamed) ?? lesson.draft?.description]
        .filter(Boolean)
        .join(' · '),
      run: async () => judge(face, await face.client.learning.get(lesson.lessonId)),
    })),
  );
}

async function judge(face: Face, lesson: Lesson): Promise<void> {
  const { lessonId, state, draft } = lesson;
  const { learning } = face.client;
  const decide = (decision: LessonDecision): Promise<Lesson> =>
    decision === 'trust'
      ? learning.trust(lessonId, { fingerprint: draft?.fingerprint ?? '' })
      : learning[decision](lessonId);
  if (draft) showWhole(face, 'The whole draft', draft.text);
  if (lesson.error || decisions[state].length === 0) sayState(face, lesson);
  if (decisions[state].length === 0) return;
  await offer(face, `${nameOf(lesson)} is ${state}`, [
    leaveIt,
    ...decisions[state].map(([decision, label, hint]) => ({
      label,
      hint,
      run: async () => sayState(face, await decide(decision)),
    })),
  ]);
}

function sayState(face: Face, lesson: Lesson): void {
  face.say([`${nameOf(lesson)} is ${lesson.state}.`, lesson.error ?? lesson.path].filter(Boolean).join('\n'));
}

function nameOf({ draft }: LessonSummary): string {
  return draft?.name ?? 'A lesson with no draft';
}
