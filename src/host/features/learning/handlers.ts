import { spawn } from '../../../actors/agents/turns.ts';
import { topState } from '../../../actors/driver.ts';
import { routeOf } from '../../../actors/run/route.ts';
import { conversationOf } from '../../../actors/run/summary-request.ts';
import { TroupeError } from '../../../contract/errors.ts';
import type { Lesson, LessonState } from '../../../contract/lesson.ts';
import { dotted } from '../../../machines/chart.ts';
import { windowOf } from '../../../providers/catalog.ts';
import type { LessonRow } from '../../../store/rows.ts';
import { type HandlerContext, handle, storedProject } from '../../handlers/handler.ts';
import { once } from '../../handlers/once.ts';
import type { HostParts } from '../../host-parts.ts';
import { realOf } from '../trust/parts.ts';
import { draftingTask } from './draft.ts';
import type { Decision } from './lesson.ts';

/** The share of the window that the conversation may take, so that the agent has no need to compact it. */
const windowShare = 0.4;

export const learningHandlers = handle({
  async 'learning.review'({ sessionId, requestId, binding }, { host, client }) {
    const { learning } = host.features;
    const { lessonId } = await host.sessions.use(sessionId, async (session) => {
      if (session.root !== session) {
        throw new TroupeError('invalid_params', "That is an agent's context. Review its Session instead.");
      }
      const entries = await session.transcript.unmasked();
      const startRun = (): string => {
        if (entries.length === 0) {
          throw new TroupeError(
            'conflict',
            'The Session has nothing to learn from. Do some work in it first.',
          );
        }
        const authority = client.authorize(binding, 'review');
        const route = routeOf({ session, authority }, 0);
        const { name, launch } = route.provider;
        if (launch) {
          throw new TroupeError(
            'conflict',
            `A lesson is drafted with no tools, and "${name}" is an outside agent with its own. Give the Session another provider first.`,
          );
        }
        const work = draftingTask(conversationOf(entries, windowOf(route) * windowShare));
        return spawn(
          host.sessions,
          session,
          { taskName: 'lesson', spawnedBy: 'host', tools: [], work },
          authority,
        ).runId;
      };
      return learning.withRoom(session, (begin) =>
        once(session, 'lesson', requestId, [], () => ({ lessonId: begin(startRun) })),
      );
    });
    return toLesson(await learning.get(lessonId));
  },

  async 'learning.list'({ projectId }, { host }) {
    if (projectId !== undefined) await storedProject(host, projectId);
    const lessons = await asTheyStand(host, await host.features.learning.list(projectId));
    return lessons.map(({ transitions: _, draft, ...summary }) => ({
      ...summary,
      draft: draft && { name: draft.name, description: draft.description },
    }));
  },

  'learning.get': async ({ lessonId }, { host }) =>
    asItStands(host, await host.features.learning.get(lessonId)),

  'learning.trust': ({ lessonId, fingerprint }, call) =>
    decide(call, lessonId, {
      event: { type: 'lesson.trusted', fingerprint },
      leadsTo: 'active',
      rule: 'Only a ready or disabled one can be trusted.',
    }),

  'learning.promote': ({ lessonId }, call) =>
    decide(call, lessonId, {
      event: { type: 'lesson.promoted' },
      leadsTo: 'promoted',
      rule: 'Only an active one can be promoted.',
    }),

  'learning.disable': ({ lessonId }, call) =>
    decide(call, lessonId, {
      event: { type: 'lesson.disabled' },
      leadsTo: 'disabled',
      rule: 'Only an active or promoted one can be disabled.',
    }),

  'learning.rollback': ({ lessonId }, call) =>
    decide(call, lessonId, {
      event: { type: 'lesson.rolledBack' },
      leadsTo: 'ready',
      rule: 'Only an active or promoted one can be rolled back.',
    }),

  'learning.reject': ({ lessonId }, call) =>
    decide(call, lessonId, {
      event: { type: 'lesson.rejected' },
      leadsTo: 'rejected',
      rule: 'Only one that is drafting, or ready or disabled with its file gone, can be rejected.',
    }),

  'learning.awaitChange': async ({ after }, { host, signal }) => ({
    version: await host.features.learning.changes.after(after, signal),
  }),
});

async function decide({ host }: HandlerContext, lessonId: string, decision: Decision): Promise<Lesson> {
  return asItStands(host, await host.features.learning.decide(lessonId, decision));
}

async function asItStands(host: HostParts, row: LessonRow): Promise<Lesson> {
  const [lesson = toLesson(row)] = await asTheyStand(host, [row]);
  return lesson;
}

/** A skill of a lesson's name may have been written since it was trusted. */
async function asTheyStand(host: HostParts, rows: LessonRow[]): Promise<Lesson[]> {
  const lessons = rows.map(toLesson);
  const inUse = lessons.filter(({ statePath }) => /^(active|promoted)\.settled$/.test(statePath));
  for (const id of new Set(inUse.map(({ projectId }) => projectId))) {
    const { skills } = host.features.prompts.listSkills(await storedProject(host, id));
    for (const lesson of inUse.filter(({ projectId }) => projectId === id)) {
      const counts = skills.find(({ name }) => name.toLowerCase() === lesson.draft?.name)?.path;
      if (counts && lesson.path && realOf(counts) !== realOf(lesson.path)) lesson.hiddenBy = counts;
    }
  }
  return lessons;
}

function toLesson({ value, context, paths, transitions }: LessonRow): Lesson {
  return {
    ...context,
    state: topState(value) as LessonState,
    statePath: dotted(value),
    path: paths.at(-1),
    updatedAt: transitions.at(-1)?.at ?? context.createdAt,
    transitions,
  };
}
