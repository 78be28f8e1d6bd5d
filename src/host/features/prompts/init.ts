import { join } from 'node:path';
import { exists } from '../../../system/stat.ts';
import { type CommandHandler, focusOn, paragraphs } from './reviews.ts';

export const init: CommandHandler = {
  name: 'init',
  description: 'Draft an AGENTS.md for this Project, or improve the one that it has',
  argumentHint: '[focus]',
  async run(args, { project: { workDir }, instructions }) {
    const files = instructions().items.map(({ path }) => path);
    const usual = join(workDir, 'AGENTS.md');
    const path = files.find((it) => it.toLowerCase() === usual.toLowerCase()) ?? usual;
    const others = files.filter((it) => it !== path);
    return paragraphs(
      exists(path)
        ? `Improve ${path}. Read it first, and change it with small edits: keep its author's rules, words and order, correct what the code no longer bears out, and add what is missing. Do not write it anew.`
        : `Write ${path}, the instructions that every coding agent gets when it starts work in this project.`,
      "First look at the README, the manifests, the CI's and the linters' settings, a few typical sources and tests, recent commit messages, and any rules for other agents, such as .cursor/rules or .github/copilot-instructions.md.",
      'Put in only what a capable newcomer would get wrong or be slow to find: the exact commands to set up, build, lint, run all tests and run one; how the main parts fit together; conventions that no tool enforces; files that are generated; and traps. Leave out general advice, lists of files, secrets, and whatever you did not find evidence for. It is sent with every request, so aim for under 60 lines.',
      others.length > 0 &&
        `These are in force too, so do not repeat what they say:\n${others.map((it) => `- ${it}`).join('\n')}`,
      focusOn(args),
      'Change no other file. End by saying what you wrote, and which of its commands you did not try.',
    );
  },
};
