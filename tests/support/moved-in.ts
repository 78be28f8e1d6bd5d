import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { saveFile } from './files.ts';
import { openHost } from './host.ts';
import { calling } from './requests.ts';

/** A Host whose user has a home folder, and a way to have its model make calls. */
export async function movedIn(files, { own = undefined, config = {} } = {}) {
  const HOME = realpathSync(mkdtempSync(join(tmpdir(), 'troupe-user-')));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  if (own) saveFile(join(HOME, '.claude/settings.json'), JSON.stringify(own));
  const texts = Object.entries(files).map(([path, it]) => [
    path,
    typeof it === 'string' ? it : JSON.stringify(it),
  ]);
  const replies = [];
  const host = await openHost({
    files: Object.fromEntries(texts),
    config,
    host: { env: { HOME, PATH: process.env.PATH } },
    script: () => replies.shift() ?? { text: 'Done.' },
  });
  async function play(answer, ...calls) {
    replies.push(...calls.map((it) => calling(it)));
    const asked = new Map();
    const { close } = await host.client.sessions.observe(host.sessionId, ({ interactions }) => {
      for (const { requestId, options } of interactions) {
        if (!asked.has(requestId)) void host.client.interactions.respond(requestId, answer);
        asked.set(requestId, options);
      }
    });
    const run = await host.say('Go');
    const { runId } = run;
    close();
    const items = host.view().items.filter((item) => item.runId === runId);
    const textsOf = (type) => items.flatMap((item) => (item.type === type ? item.text : []));
    return { run, asked: [...asked.values()], results: textsOf('tool'), notices: textsOf('notice') };
  }
  const doctor = async () =>
    Object.fromEntries(
      (await host.client.host.diagnose({ projectId: host.projectId })).map((it) => [it.name, it.detail]),
    );
  return {
    ...host,
    HOME,
    replies,
    play,
    doctor,
    save: (path, text) => saveFile(join(host.workDir, path), text),
  };
}
