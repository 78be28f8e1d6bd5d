import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { bash } from '../support/changed-project.ts';
import { needs } from '../support/needs.ts';
import { listen } from '../support/servers.ts';
import { freePort, pageAt } from '../tools/sandbox-world.ts';
import { openTerminal } from './tmux.ts';
import { useWorld } from './world.ts';

needs('tmux');
needs('bwrap', 'bubblewrap');
needs('curl');
const built = useBuild();
const createWorld = useWorld(built);
const usualMode = ['--permission-mode', 'accept-edits'];

test("the terminal shows a job's link, and asks for a connection while its command runs", async () => {
  const { cli, model } = await createWorld();
  const [port, database] = [await freePort(), await listen(() => ({ text: 'three rows' }))];
  const server = `node -e 'http.createServer((_, reply) => reply.end("the page")).listen(${port})'`;
  model.script(bash(server, { background: true }), bash(`curl -s ${database.url}`), { text: 'All up' });
  const terminal = await openTerminal(built, cli, usualMode, { rows: 50 });
  terminal.send('start it');
  await terminal.shows(/wants to connect to port \d+ of this machine/);
  await terminal.answer(1);
  await terminal.shows(new RegExp(`three rows.*All up.*Serving http://localhost:${port}`, 's'));
  expect(await pageAt(`http://localhost:${port}`)).toBe('the page');
});

test('with nobody to ask, a new host fails at once, and the person is told the host and the setting', async () => {
  const { cli, model } = await createWorld();
  model.script(bash('curl -sSf https://packages.test/a'), { text: 'No network' });
  const { stderr } = await cli.run(['-p', 'install', ...usualMode]);
  expect(stderr).toContain("pass --allow 'WebFetch(domain:packages.test)'");
  expect(JSON.stringify(model.requests.at(-1))).toMatch(
    /refused a connection to https:..packages\.test.*sandboxSites/,
  );
});
