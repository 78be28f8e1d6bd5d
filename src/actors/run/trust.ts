import { join } from 'node:path';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import { projectDirOf, somePaths, withoutWorktree } from '../../contract/worktree.ts';
import type { TrustQuestion } from '../services.ts';
import type { SessionParts } from '../session-parts.ts';

/** The question to put before a Run begins, where the Project's own files say something that nobody has judged yet. */
export function trustPrompt(
  { project, services, settings, journal, transcript }: SessionParts,
  runId: string,
): Prompt | undefined {
  const { row } = journal;
  // Agents that start side by side would each ask.
  const question = row.session.agentOf ? undefined : services.environment.trustQuestion(project);
  if (!question || question.id === row.trustPassedOver) return undefined;
  const { id, paths, isFirst, canBeAsked } = question;
  const projectDir = projectDirOf(project);
  if (!canBeAsked || settings.current().permissionMode === 'full-access') {
    row.trustPassedOver = id;
    transcript.append({ type: 'notice', runId, text: whyIgnored(question, projectDir) });
    return undefined;
  }
  row.trustAsked = id;
  const reason = isFirst
    ? `This Project has its own ${somePaths(paths)}, which can run programs as you, without asking. Allow it only if you trust ${projectDir}. Your answer is remembered. \`troupe trust\` changes it.`
    : `You have not agreed to this version of ${somePaths(paths)}. Such files can run programs as you, without asking. Until you accept it, what you agreed to before goes on counting.`;
  const options = {
    subject: 'trust' as const,
    toolName: 'trust_project',
    ...question.show(),
    path: join(projectDir, paths.length === 1 ? paths.join() : ''),
    reason,
    grantSuggestions: [],
  };
  return { kind: 'permission', options };
}

/** A yes or a no holds for what was shown, in every Session. No answer holds for this Session only. */
export function keepTrustAnswer(
  { project, services, journal, clock }: SessionParts,
  { response }: Interaction,
): void {
  const { row } = journal;
  if (response?.kind !== 'permission') {
    row.trustPassedOver = row.trustAsked;
    return;
  }
  const trusted = response.decision.type !== 'reject';
  if (!services.environment.answerTrust(project, row.trustAsked, trusted)) return;
  journal.stage()?.put('projects', { ...withoutWorktree(project), trusted, updatedAt: clock.now() });
}

function whyIgnored({ paths, isFirst, canBeAsked }: TrustQuestion, projectDir: string): string {
  const names = somePaths(paths);
  if (!canBeAsked) {
    return `Ignored, since a sandboxed command may have made it: the change to ${names}. The earlier version goes on counting. Once that is put back, your own changes count again.`;
  }
  const what = isFirst
    ? `Ignored until you trust this Project: ${names}.`
    : `Ignored until you agree to it: the change to ${names}. What you agreed to before goes on counting.`;
  return `${what} Run \`troupe trust\` in ${projectDir}.`;
}
