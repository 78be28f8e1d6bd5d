import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { saveFile, scratch } from '../support/files.ts';
import { openHistory } from '../support/history.ts';
import { call } from '../support/requests.ts';

export const write = (path, content) => call('write', { path, content });
export const edit = (path, oldText, newText) => call('edit', { path, oldText, newText });
export const bash = (command, more = {}) => call('bash', { command, ...more });

export function withoutGit() {
  const bin = scratch();
  for (const name of ['bash', 'sh', 'rm']) symlinkSync(`/bin/${name}`, join(bin, name));
  return { host: { env: { PATH: bin, HOME: bin } } };
}

/** A command that says when it has begun, and goes on once the test lets it. Both files are beside the Project. */
export const held = (name: string, before = ':', after = ':') =>
  `${before}; touch ../${name}.begun; until [ -e ../${name}.go ]; do sleep 0.01; done; ${after}`;

/** Every path under a folder but `.git`, with all that an undo must give back. */
export function treeOf(root: string, folder = ''): Record<string, string> {
  const tree = {};
  for (const name of readdirSync(join(root, folder)).filter((it) => it !== '.git')) {
    const path = join(folder, name);
    const stats = lstatSync(join(root, path));
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(join(root, path))}`;
    else if (stats.isFile()) tree[path] = `${mode} ${readFileSync(join(root, path), 'latin1')}`;
    else Object.assign(tree, { [path]: `folder ${mode}` }, treeOf(root, path));
  }
  return tree;
}

const identity = { GIT_AUTHOR_NAME: 'A', GIT_AUTHOR_EMAIL: 'a@b.invalid', GIT_CONFIG_NOSYSTEM: '1' };

/** A Session that asks about nothing unless its config says so, with a notice "mark" to go back to. */
export async function openProject(files = {}, { config = {}, ...options } = {}) {
  const h = await openHistory({ files, config: { permissionMode: 'full-access', ...config }, ...options });
  const at = (path) => join(h.workDir, path);
  const name = (path) => relative(h.workDir, path);
  const env = { PATH: process.env.PATH, HOME: at('..'), ...identity };
  const git = (...args) => execFileSync('git', args, { cwd: h.workDir, env, encoding: 'utf8' }).trim();
  /** The lists of a report that are not empty, with paths as the test writes them. */
  const brief = ({ restored, removed, merged, skipped, repository, commits }) =>
    Object.fromEntries(
      Object.entries({
        restored: restored.map(name),
        removed: removed.map(name),
        merged: merged.map(name),
        skipped: skipped.map(({ path, reason }) => `${name(path)}: ${reason}`),
        repository,
        commits: commits.map(({ subject }) => subject),
      }).filter(([, list]) => list.length > 0),
    );
  await h.note('mark');
  return {
    ...h,
    ...{ at, git, brief },
    read: (path) => (existsSync(at(path)) ? readFileSync(at(path), 'utf8') : null),
    save: (path, content) => saveFile(at(path), content),
    tree: () => treeOf(h.workDir),
    commitAll() {
      git('init', '-q', '-b', 'main');
      git('config', 'user.name', 'A');
      git('config', 'user.email', 'a@b.invalid');
      git('add', '-A');
      git('commit', '-qm', 'first');
    },
    act(...tools) {
      h.model.script({ tools }, { text: 'done' });
      return h.say('act');
    },
    begun: (hold) => expect.poll(() => existsSync(at(`../${hold}.begun`)), { timeout: 15_000 }).toBe(true),
    go: (hold) => saveFile(at(`../${hold}.go`), ''),
    undo: async (mark = 'mark', more = {}, id = h.sessionId) =>
      brief(await h.rewind(mark, { restoreFiles: true, ...more }, id)),
    async redo(id = h.sessionId) {
      const { redoLeafId: leafId } = await h.sessions.readLineage(id);
      return brief(await h.sessions.selectBranch(id, { leafId, restoreFiles: true }));
    },
    changes: async (more = {}, id = h.sessionId) =>
      (await h.sessions.changes(id, more)).files.map(
        ({ status, path, unsure }) => `${status} ${path}${unsure ? '?' : ''}`,
      ),
    /** Another Session of the Project, with a mark of its own. */
    async other(id = 'other') {
      await h.sessions.create({ projectId: h.projectId, sessionId: id });
      await h.note('mark', id);
      return id;
    },
    /** A call with no model, which is over when this resolves. */
    async run(tool, sessionId = h.sessionId) {
      const { runId } = await h.client.runs.startTool({ sessionId, inputId: crypto.randomUUID(), ...tool });
      return h.client.runs.await(runId);
    },
  };
}
