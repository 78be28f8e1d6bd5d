import { randomUUID } from 'node:crypto';
import type { Page } from 'playwright-core';
import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { startMockModel } from '../support/mock-model.ts';
import { locate, needs } from '../support/needs.ts';

/** The shell is the same engine without a browser's windows, and opens a page with half the work. */
const program = locate('chromium-headless-shell') ? 'chromium-headless-shell' : 'chromium';

export const wide = { width: 1440, height: 900 };
export const narrow = { width: 390, height: 800 };

interface WebOptions extends BrowserContextOptions {
  /** Over a config that chooses the mock model. */
  config?: object;
}

/**
 * Call it at the top of a file. It gives `startWeb`, which gives one test a built daemon in a scratch home,
 * a mock model, a Session and a browser profile. An uncaught error or a breach of the page's policy fails the test.
 */
export function useWeb() {
  needs(program);
  const built = useBuild();
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());

  return async function startWeb({ config, ...contextOptions }: WebOptions = {}) {
    browser ??= launch();
    const { cli, model, client, projectId, sessionId, origin, startHost } = await startWebHost(built, config);

    const context = await (await browser).newContext({ viewport: wide, ...contextOptions });
    context.setDefaultTimeout(15_000);
    const faults: string[] = [];
    context.on('weberror', (fault) => faults.push(fault.error().stack ?? fault.error().message));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
        reportError(new Error(`The policy's ${violatedDirective} blocked ${blockedURI}`)),
      ),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });

    return {
      cli,
      model,
      /** Another client of the same Host. It reconnects by itself. */
      client,
      context,
      /** A test takes out of it those that it expects. */
      faults,
      projectId,
      sessionId,
      origin,
      startHost,
      killHost: () => cli.killHost(),
      submit: (text: string, to = sessionId) =>
        client.inputs.submit({ sessionId: to, inputId: randomUUID(), text }),
      /** A new tab on the Session. `route` is the fragment's: `session`, `item`, `inspector: '1'`, `token`. */
      async open(route: Record<string, string | undefined> = {}) {
        const fields = Object.entries({ token: cli.host().linkToken, session: sessionId, ...route });
        const page = await context.newPage();
        await page.goto(`${origin()}/#${new URLSearchParams(fields.filter(([, value]) => value))}`);
        return page;
      },
    };
  };
}

/** All of that but the browser. */
export async function startWebHost(built: { cli: string }, config?: object) {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const providers = { mock: { protocol: 'openai-chat', baseUrl: model.url, model: 'mock-1' } };
  const cli = createCli(built, { provider: 'mock', providers, ...config });
  const startHost = async () =>
    expect(await cli.run(['daemon', 'start'])).toMatchObject({ code: 0, stderr: '' });
  await startHost();

  const client = await connectClient({ homeDir: cli.homeDir, profile: 'default', env: cli.env });
  onTestFinished(() => client.disconnect());
  const { projectId } = await client.projects.register(cli.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const origin = (): string => cli.host().endpoint.replace('ws:', 'http:');
  return { cli, model, client, projectId, sessionId, origin, startHost };
}

function launch() {
  // A name for loopback that a browser does not count as secure, as it would not a LAN's.
  const args = ['--host-resolver-rules=MAP lan.test 127.0.0.1'];
  return chromium.launch({ executablePath: locate(program), args, env: { PATH: process.env.PATH ?? '' } });
}

export const titled = (page: Page, name: string | RegExp) =>
  page.getByRole('heading', { name, level: 1 }).waitFor();
export const sidebar = (page: Page) => page.getByRole('navigation', { name: 'Sessions' });
