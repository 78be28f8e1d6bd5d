import { join } from 'node:path';
import { saveFile } from '../../support/files.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host: { workDir, projectId }, ask, askAll }) => {
  for (const [path, text] of Object.entries({
    'AGENTS.md': 'Tabs.',
    '.troupe/commands/explain.md': 'Explain $ARGUMENTS.',
    '.troupe/skills/ship/SKILL.md': '---\ndescription: Releases\n---\nShip.',
    '.troupe/skills/broken/SKILL.md': '---\n',
  })) {
    saveFile(join(workDir, path), text);
  }
  await askAll('catalog.skills catalog.agents catalog.commands commands.readPrompt', {
    projectId,
    name: 'explain',
  });
  for (const method of ['commands.execute', 'review.start', 'agents.reviewLean']) {
    await ask('runs.await', await ask(method, { inputId: method, name: 'explain' }));
  }
};
