import { randomUUID } from 'node:crypto';
import { commandNamed } from '../client/commands/table.ts';
import { lessonWarning } from '../client/lesson-warning.ts';
import type { ProductClient } from '../client/node.ts';
import type { Lesson } from '../contract/lesson.ts';
import { type CommonOptions, projectHere, withClient } from './connect.ts';
import { usageError } from './exit.ts';
import { hint } from './hosting/hint.ts';
import { note, safe, safeLine, write, writeJson, writeTable } from './output.ts';
import { wholeId } from './session-id.ts';

export function review(options: CommonOptions, given: string | undefined): Promise<void> {
  return withClient(options, async (client) => {
    const sessionId = given === undefined ? await latestHere(client, options) : await wholeId(client, given);
    const { lessonId, runId } = await client.learning.review({ sessionId, requestId: randomUUID() });
    note(`Drafting ${lessonId}. It goes on if you leave.`);
    await client.runs.await(runId);
    const lesson = await client.learning.get(lessonId);
    if (lesson.state === 'failed') throw new Error(lesson.error);
    await printWhole(options, lesson);
  });
}

export function list(options: CommonOptions & { here?: boolean }): Promise<void> {
  return withClient(options, async (client) => {
    const projectId = options.here ? (await projectHere(client, options))?.projectId : undefined;
    const lessons = options.here && !projectId ? [] : await client.learning.list({ projectId });
    if (options.json) return void (await writeJson(lessons));
    if (lessons.length === 0) return note(`There are no lessons. Draft one with: ${hint('learning review')}`);
    const rows = lessons.map((it) => [
      it.lessonId,
      it.state,
      it.draft?.name ?? '',
      it.error ?? lessonWarning(it, commandNamed) ?? it.draft?.description ?? '',
    ]);
    await writeTable([['ID', 'STATE', 'NAME', 'ABOUT'], ...rows]);
  });
}

export function show(options: CommonOptions, lessonId: string): Promise<void> {
  return withClient(options, async ({ learning }) => printWhole(options, await learning.get(lessonId)));
}

export function trust(options: CommonOptions, lessonId: string, fingerprint: string): Promise<void> {
  return withClient(options, async ({ learning }) =>
    printState(options, await learning.trust(lessonId, { fingerprint })),
  );
}

export const promote = decision('promote');
export const disable = decision('disable');
export const rollback = decision('rollback');
export const reject = decision('reject');

function decision(method: 'promote' | 'disable' | 'rollback' | 'reject') {
  return (options: CommonOptions, lessonId: string): Promise<void> =>
    withClient(options, async ({ learning }) => printState(options, await learning[method](lessonId)));
}

async function printState({ json }: CommonOptions, lesson: Lesson): Promise<void> {
  const { state, error, path } = lesson;
  const detail = error ?? path;
  if (json) return void (await writeJson(lesson));
  note(safeLine(`The lesson is ${state}${detail ? `: ${detail}` : '.'}`));
  const warning = lessonWarning(lesson, commandNamed);
  if (warning) note(safeLine(warning));
}

async function printWhole(options: CommonOptions, lesson: Lesson): Promise<void> {
  const { lessonId, state, draft } = lesson;
  if (draft && !options.json) await write(safe(draft.text));
  await printState(options, lesson);
  if (draft && !options.json && (state === 'ready' || state === 'disabled')) {
    note(`To use it: ${hint(`learning trust ${lessonId} ${draft.fingerprint}`)}`);
  }
}

async function latestHere(client: ProductClient, options: CommonOptions): Promise<string> {
  const project = await projectHere(client, options);
  const page = project && (await client.sessions.list({ projectId: project.projectId, limit: 1 }));
  const latest = page?.sessions[0];
  if (!latest) throw usageError('This directory has no Session to review. Give the id of one.');
  return latest.id;
}
