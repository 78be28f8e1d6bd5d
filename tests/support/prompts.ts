import { resolve } from 'node:path';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { saveFile } from './files.ts';
import { openHost } from './host.ts';
import { saidIn } from './requests.ts';

export const skill = (body: string, fields = '') => `---\ndescription: A test\n${fields}\n---\n${body}`;

/** A test Host whose model says "ok" unless scripted. `../` is the user's folder, and `../home` Troupe's. */
export async function openProject(files: TestHostOptions['files'] = {}, more: TestHostOptions = {}) {
  const host = await openHost({ script: () => ({ text: 'ok' }), files, ...more });
  const { client, projectId, model, workDir } = host;
  return {
    ...host,
    write(path: string, text: string) {
      saveFile(resolve(workDir, path), text);
    },
    skills: () => client.catalog.skills({ projectId }),
    commands: () => client.catalog.commands({ projectId }),
    trust: (trusted = true) => client.projects.setTrust(projectId, trusted),
    last: () => model.requests.at(-1),
    lastSaid: () => saidIn(model.requests.at(-1)).at(-1),
    notices: () => host.view().items.flatMap(({ type, text }) => (type === 'notice' ? [text] : [])),
  };
}
