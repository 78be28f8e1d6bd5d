import { join } from 'node:path';

/** Where the skills that a person has trusted for one Project are kept, a folder each. */
export function learnedSkillsDir(profileDir: string, projectId: string): string {
  return join(profileDir, 'learned', projectId);
}
