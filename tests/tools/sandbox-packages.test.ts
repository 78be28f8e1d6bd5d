import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { needs } from '../support/needs.ts';
import {
  coordinates,
  crate,
  goModule,
  npmPackage,
  packagesHost,
  parentPom,
  pom,
  site,
  wheel,
} from './packages-world.ts';
import { freePort, pageAt } from './sandbox-world.ts';

needs('bwrap', 'bubblewrap');

// No test may ask this machine's name server.
vi.mock('node:dns/promises', () => ({
  lookup: (name) => Promise.reject(new Error(`getaddrinfo ENOTFOUND ${name}`)),
}));

describe('npm', () => {
  needs('curl');

  test('an install, a dev server, a request, a stash and a commit take one prompt in all', async () => {
    const host = await packagesHost();
    const port = await freePort();
    host.publish(npmPackage('greeting', host.url));
    host.saveAtHome({
      '.npmrc': `registry=${host.url}/`,
      '.npm/_cacache/own': 'as it was',
      '.gitconfig': '[user]\nname = A\nemail = a@example.test',
    });
    host.save({
      '.gitignore': 'node_modules',
      'package.json': JSON.stringify({ scripts: { dev: 'node server.js' } }),
      'server.js': `require('http').createServer((_, reply) => reply.end(require('greeting'))).listen(${port}, '127.0.0.1')`,
    });
    await host.outside('git init -q && git add . && git commit -qm Start');
    const before = host.homeState();

    await host.inside('npm install greeting');
    expect((await host.run('npm run dev', undefined, { background: true })).asked).toEqual([]);
    const { url } = await host.until(({ links }) => links?.[0]);
    expect(await host.inside(`curl -sS localhost:${port}`)).toContain('I am greeting');
    expect(await pageAt(url)).toBe('I am greeting');
    await host.inside('git stash -u');
    expect(host.has('package-lock.json')).toBe(false);
    await host.inside('git stash pop && git add -A && git commit -m "Add a greeting"');

    expect(await host.outside('git status --short; git show --name-only --format=%s')).toBe(
      'Add a greeting\n\npackage-lock.json\npackage.json\n',
    );
    expect(host.asked).toEqual([new URL(host.url).port]);
    expect(host.homeState()).toEqual(before);
  });

  test('installs again from its cache, wherever the user has put theirs, and looks for no update', async () => {
    const host = await packagesHost((home) => ({ NPM_CONFIG_CACHE: join(home, 'cache') }));
    host.publish(npmPackage('one'));
    host.saveAtHome({ '.npmrc': `registry=${site}/` });
    await host.inside('npm install one --no-audit');
    expect([host.asked, host.requested()]).toEqual([[site], ['/one', '/one/-/one-1.0.0.tgz']]);
    expect(await host.inside(`npm ci --offline && node -p 'require("one")'`)).toContain('I am one');
  });
});

describe('pnpm', () => {
  needs('pnpm');

  test('takes turns with the user in one node_modules, and leaves their store alone', async () => {
    const host = await packagesHost();
    host.publish({ ...npmPackage('one'), ...npmPackage('two'), ...npmPackage('three') });
    host.saveAtHome({ '.npmrc': `registry=${site}/` });
    host.save({ 'package.json': '{}' });
    await host.inside('pnpm add one');
    await host.outside('pnpm add two');
    const before = host.homeState();
    expect(await host.inside(`pnpm add three && node -p 'require("two") + require("three")'`)).toContain(
      'I am twoI am three',
    );
    expect([host.asked, host.homeState(), host.has('.pnpm-store')]).toEqual([[site], before, false]);
  });

  test("an edit in place of what the user installed spares their store, and a workspace's own links stay", async () => {
    const host = await packagesHost();
    host.publish({ ...npmPackage('one'), ...npmPackage('two') });
    host.saveAtHome({ '.npmrc': `registry=${site}/\npackage-import-method=hardlink` });
    const injected = { dependencies: { own: 'workspace:*' }, dependenciesMeta: { own: { injected: true } } };
    host.save({
      'web/package.json': JSON.stringify(injected),
      'web/pnpm-workspace.yaml': 'packages: [own]',
      'web/own/package.json': '{"name": "own", "version": "1.0.0"}',
      'web/own/index.js': '',
    });
    for (const name of ['one', 'two']) {
      const file = `web/node_modules/${name}/index.js`;
      await host.outside(`cd web && pnpm add -w ${name}`);
      const [before, stats] = [host.homeState(), await host.outside(`stat -c '%h %a %Y' ${file}`)];
      expect(stats).toMatch(/^2 /);
      const text = await host.inside(`stat -c '%h %a %Y' ${file} && echo changed >> ${file}`);
      expect([text, host.homeState()]).toEqual([expect.stringContaining(stats.replace('2', '1')), before]);
    }
    expect(await host.inside('echo built > web/own/index.js; cat web/node_modules/own/index.js')).toContain(
      'built',
    );
  });
});

describe('pip', () => {
  needs('pip');

  test('downloads a wheel once', async () => {
    const host = await packagesHost((home) => ({
      PIP_INDEX_URL: `${site}/simple`,
      PIP_TRUSTED_HOST: new URL(site).host,
      PIP_CACHE_DIR: join(home, 'cache'),
    }));
    host.publish(wheel('one'));
    expect(await host.inside('pip download -d first one && pip download -d second one')).toMatch(
      /Downloading.*one-1.0.*Using cached.*one-1.0/s,
    );
    expect([host.asked, host.requested().includes('/simple/pip/')]).toEqual([[site], false]);
  });
});

describe('uv', () => {
  needs('uv');

  test("adds to the user's environment, and makes another from its cache", async () => {
    const host = await packagesHost(() => ({ UV_PYTHON_DOWNLOADS: 'never' }));
    host.publish(wheel('one'));
    host.saveAtHome({ '.config/uv/uv.toml': `index-url = "${site}/simple"` });
    host.save({ 'pyproject.toml': '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"' });
    await host.outside('uv sync');
    const before = host.homeState();
    expect(await host.inside('uv add one')).not.toContain('warning');
    expect(await host.inside('uv run --isolated --offline python -m one')).toContain('I am one');
    expect([host.asked, host.homeState()]).toEqual([[site], before]);
    expect(await host.outside('uv run --offline python -m one')).toContain('I am one');

    host.publish(wheel('two'));
    const linked = 'find .venv -type f -links +1';
    expect(await host.outside(`uv add -q --link-mode hardlink two; ${linked}`)).toContain('two');
    expect(await host.inside(linked)).not.toContain('two');
  });
});

describe('cargo', () => {
  needs('cargo', 'Rust');

  test("has the user's crates, and neither side builds again what the other has built", async () => {
    const host = await packagesHost(() => ({
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    }));
    host.publish({ ...crate('first'), ...crate('second') });
    host.saveAtHome({
      '.cargo/config.toml': `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${site}/"`,
    });
    const manifest =
      '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nfirst = "1"\n';
    host.save({ 'Cargo.toml': manifest, 'src/lib.rs': 'pub use first::NAME;' });
    await host.outside('cargo check');
    expect(await host.inside('cargo check')).not.toMatch(/Checking|warning/);
    expect(host.asked).toEqual([]);

    const before = host.homeState();
    host.save({ 'Cargo.toml': `${manifest}second = "1"` });
    expect(await host.inside('cargo check')).toContain('Checking second');
    expect([host.asked, host.homeState()]).toEqual([[site], before]);
    await host.client.sessions.updateSettings(host.sessionId, { permissionMode: 'plan' });
    expect(await host.inside('cargo tree')).toMatch(/first v1.*second v1/s);
    expect(await host.outside('cargo check')).not.toContain('Checking');
  });
});

describe('go', () => {
  needs('go');

  test("has the user's modules, even private ones, and still finds a later version", async () => {
    const host = await packagesHost(() => ({ GOTOOLCHAIN: 'local' }));
    host.publish(goModule('one'));
    host.saveAtHome({ '.config/go/env': `GOPROXY=${site}\nGOSUMDB=off\nGOMODCACHE=${host.home}/modules` });
    host.save({
      'app/go.mod': 'module app\ngo 1.19',
      'app/app.go': 'package app\nimport "example.test/one"\nconst Name = one.Name',
    });
    await host.outside('cd app && go mod tidy');
    await host.inside('cd app && GOPRIVATE=example.test go build');
    expect(host.asked).toEqual([]);

    host.publish(goModule('one', 'v1.1.0'));
    expect(await host.inside('cd app && go get -u')).toContain('v1.0.0 => v1.1.0');
    expect([host.asked, host.homeState().filter((it) => it.includes('v1.1.0'))]).toEqual([[site], []]);
    await host.client.sessions.updateSettings(host.sessionId, { permissionMode: 'plan' });
    await host.inside('cd app && go vet');
  });
});

describe('Maven', () => {
  needs('mvn', 'maven');

  async function mavenHost(parent: string) {
    // Java takes the home from the system, and not from HOME.
    const host = await packagesHost((home) => ({
      MAVEN_OPTS: `-Duser.home=${home} -XX:TieredStopAtLevel=1`,
    }));
    const mirror = `<mirror><id>own</id><mirrorOf>*</mirrorOf><url>${site}</url></mirror>`;
    host.saveAtHome({ '.m2/settings.xml': `<settings><mirrors>${mirror}</mirrors></settings>` });
    host.save({ 'pom.xml': pom(`<parent>${parent}</parent><artifactId>app</artifactId>`) });
    return host;
  }

  test("reaches the user's mirror through the proxy, and keeps what it got", async () => {
    const host = await mavenHost(coordinates('one', '1'));
    host.publish(parentPom('one'));
    const before = host.homeState();
    await host.inside('mvn -B validate && mvn -B --offline validate');
    expect([host.asked, host.homeState()]).toEqual([[site], before]);
  });

  test('finds what the user has installed', async ({ skip }) => {
    const own = coordinates('own', '1-SNAPSHOT');
    const host = await mavenHost(own);
    skip(/Maven 3\.[0-8]\./.test(await host.outside('mvn -v')), 'Maven before 3.9 reads only one repository');
    host.saveAtHome({ '.m2/repository/test/own/1-SNAPSHOT/own-1-SNAPSHOT.pom': pom(own) });
    expect(await host.inside('mvn -B --offline validate')).toContain('BUILD SUCCESS');
  });
});
