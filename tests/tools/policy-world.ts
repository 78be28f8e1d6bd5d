import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { judge } from '../../src/tools/policy/gate.ts';
import { noToolRules } from '../../src/tools/policy/tool-rules.ts';
import type { Policy } from '../../src/tools/policy/verdict.ts';
import { realTarget } from '../../src/tools/real-path.ts';
import type { Intent } from '../../src/tools/tool.ts';
import { saveFile } from '../support/files.ts';

export const rules = (given = {}) => ({ allow: [], prompt: [], forbid: [], unsandboxed: [], ...given });
export const sandbox = (given = {}): Policy['sandbox'] => ({
  mode: 'auto',
  writable: [],
  network: false,
  sites: [],
  ports: [],
  variables: [],
  env: () => ({}),
  ...given,
});
export const noBackend = { hostEnv: { PATH: '' } };

/** A scratch Project and home, and the gate over them. */
export function world({ base = tmpdir(), project = 'project', home = 'home' } = {}) {
  const root = realpathSync(mkdtempSync(join(base, 'troupe-gate-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [workDir, homeDir] = [join(root, project), join(root, home)];
  const write = (path: string, text = '') => {
    saveFile(join(root, path), text);
  };
  mkdirSync(workDir, { recursive: true });
  write(`${home}/profiles/default/host.json`, 'marked-token');
  write(`${home}/auth.json`, 'marked-key');

  const gate = (intent: Intent, policy: Partial<Policy> = {}): Promise<any> =>
    judge(
      { name: 'tool', input: { given: true }, intent },
      {
        workDir,
        homeDir,
        mode: 'accept-edits',
        rules: rules(),
        adminRules: rules(),
        toolRules: noToolRules,
        grants: [],
        denyRead: [],
        sandbox: sandbox(),
        hostEnv: { PATH: process.env.PATH, HOME: root },
        ...policy,
      },
    );
  type Given = Partial<Policy>;
  return {
    root,
    workDir,
    homeDir,
    write,
    gate,
    shell: (command: string, policy?: Given, unsandboxed = false) =>
      gate({ kind: 'shell', command, unsandboxed }, policy),
    read: async (path: string, policy?: Given) =>
      gate({ kind: 'read', path: await realTarget(path, workDir) }, policy),
    edit: async (path: string, policy?: Given, diff = async () => '+new') =>
      gate(
        {
          kind: 'edit',
          path: await realTarget(path, workDir),
          preview: async () => ({ diff: await diff() }),
        },
        policy,
      ),
  };
}
