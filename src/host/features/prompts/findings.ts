// What `troupe doctor` says of the skills and commands that were written for other agents.
import { basename, dirname, join } from 'node:path';
import { exists } from '../../../system/stat.ts';
import { isInside } from '../../../tools/real-path.ts';
import type { Finding } from '../moving-in/finding.ts';
import { allowanceOf } from './allowed-tools.ts';
import { foldersDownTo, type PromptFolders } from './folders.ts';
import type { Prompt } from './library.ts';

export function findingsOf(prompts: Prompt[], where: PromptFolders): Finding[] {
  return [...prompts.flatMap((prompt) => ofPrompt(prompt, where)), ...aboveRepository(where)];
}

function ofPrompt({ name, path, foundIn, file }: Prompt, { homeDir, workDir }: PromptFolders): Finding[] {
  const isTroupes = isInside(foundIn, homeDir) || basename(dirname(foundIn)) === '.troupe';
  const forCodex = `${dirname(path)}/agents/openai.yaml`;
  return [
    ...(isTroupes ? [] : [{ path: foundIn, subject: name }]),
    ...file.unused.map((subject) => ({ path, subject, why: 'The file works, but without this.' })),
    ...file.allowedTools
      .filter((entry) => allowanceOf(entry, workDir).length === 0)
      .map((subject) => ({ path, subject, why: 'In `allowed-tools`, such a pattern approves nothing.' })),
    ...(exists(forCodex)
      ? [{ path: forCodex, subject: 'settings', why: 'The skill works, but without these.' }]
      : []),
  ];
}

/** Claude Code reads every folder up to the root, where anyone may have left a file. */
function aboveRepository({ projectDir }: PromptFolders): Finding[] {
  const paths: string[] = [];
  for (let [folder = projectDir] = foldersDownTo(projectDir); folder !== dirname(folder); ) {
    folder = dirname(folder);
    paths.push(...['CLAUDE.md', 'CLAUDE.local.md'].map((name) => join(folder, name)).filter(exists));
  }
  const why = 'It is above the repository. Import it in CLAUDE.local.md to have it.';
  return paths.map((path) => ({ path, subject: 'instructions', why }));
}
