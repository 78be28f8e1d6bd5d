import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { viewSchema } from '../../src/contract/index.ts';
import { userProxyFor } from '../../src/contract/user-proxy.ts';
import { isAllowed } from '../../src/tools/policy/connections.ts';
import { noToolRules } from '../../src/tools/policy/tool-rules.ts';
import { bash, keep } from '../actors/permissions-world.ts';
import { allowOnce, reject, watch } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { call } from '../support/requests.ts';
import { listen } from '../support/servers.ts';
import { freePort, pageAt, sandboxHost } from './sandbox-world.ts';

needs('bwrap', 'bubblewrap');
needs('curl');

// No test may ask this machine's name server.
const lookups = vi.hoisted(() => []);
vi.mock('node:dns/promises', () => ({
  async lookup(name) {
    lookups.push(name);
    if (['inner.test', 'localhost', '127.0.0.1'].includes(name)) return [{ address: '127.0.0.1', family: 4 }];
    throw new Error(`getaddrinfo ENOTFOUND ${name}`);
  },
}));

/** The user's own proxy stands in for the internet. */
async function behindProxy(config = {}) {
  const proxy = await listen(({ path }) => ({ text: `got ${path}` }));
  const tunnels = [];
  proxy.server.on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']]);
    socket.end('HTTP/1.1 200 OK\r\n\r\n');
  });
  const HTTP_PROXY = proxy.url.replace('//', '//me:proxy-password@');
  const host = await sandboxHost(config, { env: { HTTP_PROXY } });
  return { ...host, tunnels, paths: () => proxy.requests.map(({ path }) => path) };
}

const get = (url: string) => `curl -sS ${url}`;
const fetchPackage = get('http://packages.test/a');

describe('a new host', () => {
  test('is neither looked up nor reached until it is allowed, and a refusal is explained on exit 0', async () => {
    const host = await behindProxy();
    const refused = await host.run(`${get('http://unasked.test/a')} >/dev/null`);
    expect(refused.asked).toMatchObject([
      {
        subject: 'connection',
        toolName: 'bash',
        grantSuggestions: [{ kind: 'site', value: 'http://unasked.test' }],
      },
    ]);
    expect(refused.text).toMatch(
      /Exit code 0.*\n.*refused a connection to http:..unasked.test.*rejected.*sandboxSites/,
    );
    expect([host.paths(), lookups.includes('unasked.test')]).toEqual([[], false]);
  });

  test("is open to the Run whose Input allows it, and the next one's receipt has the refusal", async () => {
    const host = await behindProxy();
    host.model.script({ tools: [bash(fetchPackage)] }, { text: 'Got it.' });
    const allowed = await host.say('fetch', { allow: ['WebFetch(domain:packages.test)'] }, host.declaring);
    expect([allowed.receipt?.denied, host.paths()]).toEqual([undefined, ['http://packages.test/a']]);
    await host.run(fetchPackage, reject);
    expect(host.view().runs.at(-1)?.receipt?.denied).toMatchObject([
      { toolName: 'bash', reason: expect.stringContaining('connection to http://packages.test') },
    ]);
  });

  test('is asked about once for a command, and again for the next', async () => {
    const host = await behindProxy();
    const allowed = await host.run(`${fetchPackage} & ${fetchPackage}; wait`, allowOnce);
    expect(allowed).toMatchObject({
      asked: [{}],
      text: expect.stringContaining('got http://packages.test/a'),
    });
    expect((await host.run(fetchPackage)).asked).toHaveLength(1);
    expect(host.paths()).toHaveLength(2);
  });

  test.each([
    ['allow_session', 1],
    ['allow_always', 0],
  ])('with %s asks no more, and in another Session %i times', async (type, times) => {
    const host = await behindProxy();
    await host.run(fetchPackage, keep(type));
    expect(await host.run(fetchPackage)).toMatchObject({ asked: [], text: expect.stringContaining('got') });
    expect((await host.run(get('http://packages.test:8080/a'))).asked).toHaveLength(1);
    const other = await host.client.sessions.create({ projectId: host.projectId });
    expect((await host.attempt(bash(fetchPackage), reject, other.id)).asked).toHaveLength(times);
  });

  test("is tunnelled through the user's proxy, whose password the command never has", async () => {
    const host = await behindProxy({ sandboxSites: ['*.packages.test'] });
    const { asked, text } = await host.run(`env; ${get('https://A.packages.test/')}`);
    expect([asked, text.includes('proxy-password')]).toEqual([[], false]);
    expect(host.tunnels).toEqual([['a.packages.test:443', `Basic ${btoa('me:proxy-password')}`]]);
  });

  test("pauses the command's timeout while a person thinks", async () => {
    const host = await behindProxy();
    const later = async () => {
      await vi.waitUntil(() => host.has('late'), 20_000);
      return allowOnce;
    };
    const { text } = await host.run(`(sleep 2.2; touch late) & ${fetchPackage}`, later, { timeoutMs: 2000 });
    expect(text).toMatch(/^got.*Exit code 0/s);
  });

  test('can still be allowed once the command has given up, for its next try', async () => {
    const command = `if [ -e tried ]; then ${fetchPackage}; else ${fetchPackage} & until [ -e asked ]; do sleep 0.02; done; kill $!; touch tried; exit 1; fi`;
    const host = await behindProxy();
    const afterItsEnd = async () => {
      writeFileSync(join(host.workDir, 'asked'), '');
      await vi.waitUntil(() => host.has('tried'), 20_000);
      await vi.waitUntil(async () => (await host.processes()).every(({ service }) => service), 20_000);
      return allowOnce;
    };
    const { asked, text } = await host.attempt([bash(command), bash(command)], afterItsEnd);
    expect([asked.length, text]).toEqual([1, expect.stringContaining('got')]);
    expect(JSON.stringify(host.model.requests.at(-1))).toMatch(/now allowed. Run it again/);
  });

  test('is no longer asked about after a Stop', async () => {
    const host = await behindProxy();
    void host.run(fetchPackage, () => new Promise(() => {}));
    const { runId } = await host.pending();
    await host.client.runs.stop(runId);
    expect((await host.client.runs.await(runId)).phase).toBe('interrupted');
    expect([host.view().interactions, host.paths()]).toEqual([[], []]);
  });

  test('fails at once for a job whose Session has no Run to ask in', async () => {
    const host = await behindProxy();
    const command = `until [ -e go ]; do sleep 0.02; done; ${fetchPackage}; touch done`;
    const { text } = await host.run(command, reject, { background: true });
    writeFileSync(join(host.workDir, 'go'), '');
    await vi.waitUntil(() => host.has('done'), 20_000);
    const read = await host.attempt(call('job_output', { jobId: /"(\w+)"/.exec(text)[1], waitMs: 20_000 }));
    expect(read.text).toMatch(/packages.test: nobody could be asked.*sandboxSites/);
  });

  test('allowed once for a command, stays closed to a job beside it', async () => {
    const host = await behindProxy();
    const job = `until [ -e go ]; do sleep 0.02; done; ${get('http://packages.test/job')}; touch done`;
    await host.run(job, reject, { background: true });
    const answers = [allowOnce, reject];
    const command = `${fetchPackage}; touch go; until [ -e done ]; do sleep 0.02; done`;
    const { asked } = await host.run(command, () => answers.shift());
    expect(asked.map(({ input }) => input.command)).toEqual([command, job]);
    expect(host.paths()).toEqual(['http://packages.test/a']);
  });

  test("in auto mode is the classifier's to allow, but a private address is a person's", async () => {
    const host = await behindProxy({ permissionMode: 'auto' });
    host.verdicts.push({ text: 'ALLOW: a package' }, { text: 'ALLOW: anything' });
    expect(await host.run(fetchPackage)).toMatchObject({ asked: [], text: expect.stringContaining('got') });
    expect((await host.run(get('http://10.1.2.3/'))).asked).toHaveLength(1);
    expect(host.paths()).toEqual(['http://packages.test/a']);
  });
});

describe('a name that is allowed', () => {
  test('opens a private address only if a person allows that too', async () => {
    const { url, requests } = await listen(() => ({ text: 'inner page' }));
    const named = url.replace('127.0.0.1', 'inner.test');
    const host = await sandboxHost({ sandboxSites: ['*'] });
    const refused = await host.run(get(named));
    expect(refused.asked).toMatchObject([{ reason: expect.stringMatching(/inner.test.*private address/) }]);
    expect([refused.asked[0].grantSuggestions[0].value, requests]).toEqual([url, []]);
    expect((await host.run(get(named), allowOnce)).text).toContain('inner page');
    expect((await host.run(`${get(named)} --proxytunnel`, allowOnce)).text).toContain('inner page');
  });

  test('is held to the same by web_fetch', async () => {
    const { url, requests } = await listen(() => ({ text: 'inner page' }));
    const fetchNamed = call('web_fetch', { url: url.replace('127.0.0.1', 'inner.test') });
    const host = await sandboxHost();
    const refused = await host.attempt(fetchNamed, keep('allow_session'));
    expect([refused.text, requests]).toEqual([expect.stringContaining(`private address ${url}`), []]);
    await host.attempt(call('web_fetch', { url }), keep('allow_session'));
    expect((await host.attempt(fetchNamed)).text).toContain('inner page');
  });

  test('and has no address is said to be so', async () => {
    const host = await sandboxHost({ sandboxSites: ['absent.test'] });
    expect((await host.run(get('https://absent.test'))).text).toMatch(
      /is allowed, but .* could not look it up/,
    );
  });

  test.each([
    ['Example.com', 'https://example.com', true],
    ['example.com', 'http://example.com', true],
    ['example.com', 'https://example.com:8443', false],
    ['example.com', 'https://www.example.com', false],
    ['example.com:8443', 'https://example.com:8443', true],
    ['https://example.com/', 'https://example.com', true],
    ['https://example.com', 'http://example.com', false],
    ['*.example.com', 'https://a.b.example.com', true],
    ['*.example.com', 'https://badexample.com', false],
    ['*', 'https://example.com:8443', true],
    ['*', 'http://192.168.1.1', false],
    ['*', 'http://[::ffff:7f00:1]', false],
    ['[fd00::1]:81', 'http://[fd00::1]:81', true],
  ])('%s in sandboxSites, for %s: %s', (entry, value, covers) => {
    expect(
      isAllowed({ kind: 'site', value }, {
        grants: [],
        toolRules: noToolRules,
        sandbox: { sites: [entry] },
      } as any),
    ).toBe(covers);
  });
});

test.each([
  [{ HTTPS_PROXY: 'proxy:1', HTTP_PROXY: 'other:2' }, 'http://proxy:1'],
  [{ ALL_PROXY: 'socks5h://proxy:1' }, 'socks5://proxy:1'],
  [{ https_proxy: '', HTTPS_PROXY: 'proxy:1' }, 'http://proxy:1'],
  [{ https_proxy: 'proxy:1', NO_PROXY: 'a.test, .Example.com' }, undefined],
  [{ https_proxy: 'proxy:1', no_proxy: '*' }, undefined],
  [{ https_proxy: 'proxy:1', no_proxy: 'ample.com,example.com:8443' }, 'http://proxy:1'],
])("the user's proxy by %j is %s", (env, proxy) => {
  expect(userProxyFor(new URL('https://www.example.com'), [env])).toBe(proxy);
});

test('a tunnel carries a download whole to a slow reader, and says why a server was not reached', async () => {
  const text = randomBytes(24 * 1024 * 1024);
  const { url } = await listen(() => ({ text }));
  const closed = `https://127.0.0.1:${await freePort()}`;
  const host = await sandboxHost({ sandboxSites: [url.replace('http', 'https'), closed] });
  const through = "curl -sS --noproxy '' --proxytunnel";
  const got = await host.run(`${through} ${url} | (sleep 0.2; sha256sum); ${through} ${closed}`);
  expect(got.text).toContain(createHash('sha256').update(text).digest('hex'));
  expect(got.text).toContain('502');
});

test("Node's fetch is told of the proxy where it prints no cause", async () => {
  const host = await sandboxHost();
  expect((await host.run('echo TypeError: fetch failed')).text).toContain('NODE_USE_ENV_PROXY=1');
});

describe("a port of the user's own", () => {
  test('asks while the command waits, and can be granted or set', async () => {
    const { url, requests, server } = await listen(() => ({ text: 'rows' }));
    const { port } = server.address();
    const host = await sandboxHost();
    const refused = await host.run(get(url));
    expect(refused.asked).toMatchObject([{ grantSuggestions: [{ kind: 'port', value: String(port) }] }]);
    expect([refused.text, requests]).toEqual([expect.stringContaining(`${port} in sandboxPorts`), []]);
    expect((await host.run(get(url), keep('allow_session'))).text).toContain('rows');
    expect(await host.run(get(`localhost:${port}`))).toMatchObject({ asked: [], isError: false });
    expect(await (await sandboxHost({ sandboxPorts: [port] })).run(get(url))).toMatchObject({
      asked: [],
      isError: false,
    });
  });

  test('is refused with a 403 to HTTP, which no client tries again, and with a reset to the rest', async () => {
    const { url, requests, server } = await listen(() => ({}));
    const host = await sandboxHost();
    const status = `node -e 'fetch("${url}").then((reply) => console.log("status", reply.status))'`;
    expect((await host.run(status)).text).toMatch(/status 403.*in sandboxPorts/s);
    for (const words of ['', '.write("PING")']) {
      const raw = `node -e 'net.connect(${server.address().port}, "127.0.0.1").resume()${words}'`;
      expect((await host.run(raw)).text).toMatch(/ECONNRESET.*in sandboxPorts/s);
    }
    expect(requests).toEqual([]);
  });

  test("is the sandbox's to use once the user's program has let go of it", async () => {
    const { server } = await listen(() => ({}));
    const { port } = server.address();
    const host = await sandboxHost();
    const bind = `node -e 'net.createServer().listen(${port}, process.exit)'`;
    expect((await host.run(bind)).text).toContain(`A program of the user's listens on port ${port}`);
    await once(server.close(), 'close');
    expect(await host.run(bind)).toMatchObject({ isError: false });
  });
});

describe('a dev server', () => {
  test('serves later commands and the user, until its job ends', async () => {
    const host = await sandboxHost();
    const port = await freePort();
    const { url, jobId } = await host.serve(port);
    expect([url, await pageAt(url)]).toEqual([`http://localhost:${port}`, 'the page']);
    expect(viewSchema.parse(host.view())).toEqual(host.view());
    expect(await host.run(get(url))).toMatchObject({ asked: [], text: expect.stringContaining('the page') });
    expect((await host.attempt(call('job_kill', { jobId }))).text).toContain(`is ${url} for the user`);
    await host.until(({ links }) => !links);
    await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toThrow(/ECONNREFUSED/);
  });

  test("is out of another Session's reach, which gets a link of its own for the same port", async () => {
    const host = await sandboxHost();
    const port = await freePort();
    const first = await host.serve(port);
    const { id } = await host.client.sessions.create({ projectId: host.projectId });
    expect(await host.attempt(bash(get(first.url)), reject, id)).toMatchObject({ asked: [], isError: true });
    const server = `node -e 'http.createServer((_, reply) => reply.end("another")).listen(${port})'`;
    await host.attempt(bash(server, { background: true }), reject, id);
    const second = await (await watch(host.client, id)).until(({ links }) => links?.[0]);
    expect([await pageAt(first.url), await pageAt(second.url)]).toEqual(['the page', 'another']);
  });
});
