import { type Interaction, type Prompt, trustPromptName } from '../../contract/interaction.ts';
import type { Scope } from '../scope.ts';

/** The question to put before a Run begins, where the Project has a config that nobody has judged yet. */
export function trustPrompt({ project, services, settings, journal, transcript }: Scope): Prompt | undefined {
  // Agents that start side by side would each ask.
  if (journal.row.session.agentOf) return undefined;
  const own = journal.row.hasPassedOverTrust ? undefined : services.environment.unjudgedConfig(project);
  if (!own) return undefined;
  if (settings.current().permissionMode === 'full-access') {
    journal.row.hasPassedOverTrust = true;
    transcript.append({
      type: 'notice',
      text: `${own.path} is ignored until you trust this Project: run \`troupe trust\` in it.`,
    });
    return undefined;
  }
  const reason = `This Project has its own config, which can let commands run without asking. Allow it only if you trust ${project.workDir}. Your answer is remembered, and \`troupe trust\` changes it.`;
  const options = {
    toolName: trustPromptName,
    input: own.summary,
    path: own.path,
    reason,
    grantSuggestions: [],
  };
  return { kind: 'permission', options };
}

/** A yes or a no holds for the Project. No answer holds for this Session only. */
export function keepTrustAnswer(
  { project, services, journal, settings, clock }: Scope,
  { response }: Interaction,
): void {
  if (response?.kind !== 'permission') {
    journal.row.hasPassedOverTrust = true;
    return;
  }
  const trusted = response.decision.type !== 'reject';
  journal.stage()?.put('projects', { ...project, trusted, updatedAt: clock.now() });
  services.environment.noteTrust(project, trusted);
  settings.current();
}
