import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { useWeb } from './browser.ts';

const startWeb = useWeb();

test('a page of an allowed origin runs a turn over HttpTransport', async () => {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end('<p>App'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const app = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { context, cli, model, origin, sessionId } = await startWeb({ config: { allowedOrigins: [app] } });
  model.script({ text: 'Héllo, page' });

  const options = { bundle: true, platform: 'browser', globalName: 'troupe', write: false } as const;
  const { outputFiles } = await build({ entryPoints: ['src/client/index.ts'], ...options });
  const page = await context.newPage();
  await page.goto(app);
  await page.addScriptTag({ content: outputFiles[0].text });
  const seen = await page.evaluate(
    async ({ url, token, sessionId }) => {
      const { connectClient, HttpTransport } = (globalThis as any).troupe;
      const connect = (token: string) => connectClient({ transport: new HttpTransport({ url, token }) });
      const client = await connect(token);
      let texts: string[];
      await client.sessions.observe(sessionId, ({ items }) => (texts = items.map(({ text }) => text)));
      await client.runs.await((await client.inputs.submit({ sessionId, inputId: 'one', text: 'Hi' })).runId);
      await client.disconnect();
      return { texts, refusal: await connect('wrong').catch(({ code }) => code) };
    },
    { url: origin(), token: cli.host().token, sessionId },
  );
  expect(seen).toEqual({ texts: ['Hi', 'Héllo, page'], refusal: 'unauthorized' });
});
