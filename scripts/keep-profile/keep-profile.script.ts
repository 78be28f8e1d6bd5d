// `npm run keep-profile`: has this version write a profile, for every later one to open.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json' with { type: 'json' };
import { thisProcess } from '../../src/system/process-identity.ts';
import {
  filesIn,
  openKept,
  profiles,
  replaceIn,
  standIns,
  withDatabase,
} from '../../tests/compatibility/kept.ts';
import { readBack } from '../../tests/compatibility/read-back.ts';
import { openRelay, pair } from '../../tests/relay/world.ts';
import { openHost } from '../../tests/support/host.ts';
import { converse, delegate, files, learn, leaveUnfinished, stop, undo, useTools } from './work.ts';

const folder = join(profiles, version);

test(`keeps a profile in ${folder}`, async () => {
  const host = await openHost({ files, config: { sandbox: 'off', timeouts: { interactionMs: 0 } } });
  const { client, projectId, homeDir } = host;
  const root = dirname(homeDir);
  const relay = await openRelay();
  // The outside agent records its environment, which a checkpoint would keep where no check can read it.
  symlinkSync('/dev/null', join(host.workDir, 'agent.jsonl'));
  await client.sessions.delete(host.sessionId);
  await client.projects.setTrust(projectId, true);
  await client.auth.login({ provider: 'openai', key: 'not-a-real-key' });
  await pair(client, relay.url);
  for (const work of [converse, useTools, delegate, learn, stop, undo, leaveUnfinished]) await work(host);
  const drafts = () =>
    withDatabase(root, (db) => db.all("SELECT 1 FROM drafts WHERE data LIKE '%Half a rep%'"));
  await expect.poll(drafts, { timeout: 10_000 }).toHaveLength(1);
  await host.crash();

  rmSync(folder, { recursive: true, force: true });
  // A Host makes the first two anew.
  const isKept = (path: string) => !/^(search\.db|host\.|agent\.jsonl)/.test(basename(path));
  cpSync(root, folder, { recursive: true, filter: isKept });
  // Git will keep no empty folder, and no mode but a program's.
  execFileSync('find', [
    folder,
    '-type',
    'd',
    '-empty',
    '-delete',
    '-o',
    '-type',
    'f',
    '-exec',
    'chmod',
    'u+w',
    '{}',
    '+',
  ]);
  const { privateKey } = JSON.parse(readFileSync(join(homeDir, 'profiles/default/relay.json'), 'utf8'));
  // On Linux a start time has the id of the boot. Without that, no stored pid names a live process.
  const [boot] = thisProcess().startTime.split(':');
  await replaceIn(folder, [
    [root, standIns.root],
    [new URL(relay.url).host, standIns.relay],
    [privateKey, 'A'.repeat(privateKey.length)],
    [boot, 'another-boot'],
  ]);

  // What differs between two openings, such as the time of recovery, is no part of the promise.
  const reads = inBoth(await readBack(await openKept(folder)), await readBack(await openKept(folder)));
  const lines = Object.entries(reads).map((read) => read.map((it) => JSON.stringify(it)).join(': '));
  writeFileSync(`${folder}.json`, `{\n${lines.sort().join(',\n')}\n}\n`);

  // In quotes, since a short name turns up among a database's bytes by chance.
  const ofThisMachine = [root, process.cwd(), process.execPath, `"${hostname()}"`, privateKey, boot];
  for (const file of [...filesIn(folder), `${folder}.json`]) {
    expect(
      ofThisMachine.filter((text) => readFileSync(file).includes(text)),
      file,
    ).toEqual([]);
  }
});

function inBoth(one, other) {
  if (typeof one !== 'object' || !one || !other) return one === other ? one : undefined;
  if (Array.isArray(one)) {
    expect(other).toHaveLength(one.length);
    return one.map((item, index) => inBoth(item, other[index]));
  }
  return Object.fromEntries(Object.keys(one).map((key) => [key, inBoth(one[key], other[key])]));
}
