// A task is `{prompt, files, setUp?, check, solution}`. `setUp` and `solution` are shell scripts.
// `check` is JavaScript that throws unless the task is done. The model sees only the prompt and the files.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const folder = new URL('tasks/', import.meta.url);
const manifest = { private: true, type: 'module', scripts: { test: 'node --test' } };

/** The check's last line, which shows that no `process.exit` cut it short. */
export const passed = 'The check ran to its end.';

export const taskNames = readdirSync(folder)
  .map((name) => name.replace(/\.mjs$/, ''))
  .sort();

export async function loadTask(name) {
  return (await import(new URL(`${name}.mjs`, folder))).default;
}

export function makeRepository({ files, setUp = '' }, workDir) {
  for (const [path, text] of Object.entries({
    'package.json': JSON.stringify(manifest, null, 2),
    ...files,
  })) {
    mkdirSync(dirname(join(workDir, path)), { recursive: true });
    writeFileSync(join(workDir, path), text);
  }
  const script = `git init -qb main
git config user.name Eval && git config user.email eval@localhost && git config commit.gpgSign false
git add . && git commit -qm Start && git tag start
${setUp}`;
  execFileSync('sh', ['-ec', script], { cwd: workDir, env: { PATH: process.env.PATH } });
}

/** The check as a shell command, to run in the task's repository. */
export function checkCommand({ check }) {
  return `node --input-type=module <<'CHECK'
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
const read = (path) => readFileSync(path, 'utf8');
const git = (...args) => String(execFileSync('git', args));
${check}
console.log('${passed}');
CHECK`;
}
