import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { statesOf } from '../../src/machines/chart.ts';
import { machines } from '../../src/web/inspector/machines.ts';
import { allowOnce, gate, watch } from '../support/host.ts';
import { narrow, useWeb } from './browser.ts';

const startWeb = useWeb();
const slow = { timeout: 90_000 };
const poll = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 20_000 });

function partsOf(page: Page) {
  const box = page.locator('.inspector');
  const texts = async (selector: string) =>
    (await box.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, ' '));
  return {
    box,
    states: (mark = '[data-mark=active]') =>
      box.locator(`.chart-state${mark}`).evaluateAll((all) => all.map((it) => it.getAttribute('data-state'))),
    lastEvent: async () => (await texts('text[data-mark=last]')).join(''),
    tree: () => texts('[role=treeitem]'),
    spans: () => texts('.inspector-span .inspector-label'),
    explain: () => box.getByRole('status').innerText(),
    choose: (name: RegExp) => box.getByRole('treeitem', { name }).click(),
    press: (name: string) => box.getByRole('button', { name, exact: true }).click(),
  };
}

test('it lights a held Run and an approval live, and draws every state of each actor', slow, async () => {
  const web = await startWeb({ config: { permissionMode: 'ask' } });
  const { until } = await watch(web.client, web.sessionId);
  const { box, states, lastEvent, tree, spans, explain, choose } = partsOf(
    await web.open({ inspector: '1' }),
  );
  await poll(states).toEqual(['idle']);

  const hold = gate();
  web.model.script({ hold, tools: [{ name: 'write', input: { path: '<img src=x>.txt', content: 'a' } }] });
  await web.submit('<b>Write</b> it');
  await poll(states).toEqual(['running', 'running.requesting']);
  await poll(lastEvent).toBe('context.prepared');
  await poll(explain).toContain('Waiting for the model');
  expect(await states('[data-mark=visited]')).toEqual(['running.starting', 'running.preparing']);

  hold.open();
  await poll(tree).toEqual([
    'Session <b>Write</b> it waiting',
    'Input <b>Write</b> it submitted',
    'Run <b>Write</b> it usingTools',
    'Tool call write <img src=x>.txt asking',
    'Interaction Allow write? pending',
  ]);
  expect(await box.locator('img').count()).toBe(0);
  expect(await explain()).toContain('Waiting for you to allow write.');
  const lit = {
    session: [/^Session/, 'busy', 'busy.waiting'],
    input: [/^Input/, 'submitted'],
    run: [/^Run/, 'running', 'running.usingTools'],
    toolCall: [/^Tool call/, 'prepared', 'prepared.asking'],
    interaction: [/^Interaction/, 'pending'],
  } as const;
  for (const [name, [row, ...active]] of Object.entries(lit)) {
    await choose(row);
    await poll(states).toEqual(active);
    expect(await states('')).toEqual(
      statesOf(machines[name].machine)
        .slice(1)
        .map(({ path }) => path.join('.')),
    );
  }
  await box.locator('[data-state=expired]').focus();
  await poll(() => box.locator('.chart-description').innerText()).toContain('Nobody answered in time.');

  await web.client.interactions.respond(
    (await until(({ interactions }) => interactions[0])).requestId,
    allowOnce,
  );
  await poll(states).toEqual(['answered']);
  await choose(/^Run/);
  await poll(states).toEqual(['completed']);
  await poll(spans).toEqual(['Model request', 'Allow write?', 'write <img src=x>.txt', 'Model request']);
});

test('it replays a past Run after the Host was killed, and goes back to live', slow, async () => {
  const web = await startWeb();
  const { until } = await watch(web.client, web.sessionId);
  web.model.script(
    { status: 503, headers: { 'retry-after-ms': '10' } },
    { tools: [{ name: 'glob', input: { pattern: '*.md' } }] },
    { text: 'None.' },
    { text: 'Half', hold: gate() },
  );
  await web.client.runs.await((await web.submit('First')).runId!);
  await web.submit('Second');
  await until(({ items }) => items.at(-1)?.streaming);
  const page = await web.open({ inspector: '1' });
  const { box, states, tree, spans, choose, press } = partsOf(page);
  await poll(states).toEqual(['running', 'running.requesting']);

  await web.killHost();
  await poll(() => box.locator('.inspector-explain').textContent()).toContain('Not connected');
  await web.startHost();
  await poll(states).toEqual(['unknown']);
  await poll(() => box.locator('.inspector-span').innerText()).toContain('host lost');

  await choose(/^Run First/);
  await poll(spans).toEqual(['Model request', 'Backoff', 'Model request', 'glob *.md', 'Model request']);
  const slider = box.getByRole('slider');
  await slider.press('Home');
  await poll(tree).toEqual(['Session First idle', 'Run Second unknown', 'Input First waiting']);
  const way: string[] = [];
  for (let left = Number(await slider.getAttribute('max')); left > 1; left--) {
    await slider.press('ArrowRight');
    const state = (await states()).at(-1)?.replace('running.', '');
    if (state && state !== way.at(-1)) way.push(state);
  }
  expect(way.join(' ')).toBe(
    'preparing requesting backingOff preparing requesting usingTools preparing requesting completed',
  );

  await box.getByRole('button', { name: /^glob/ }).click();
  await poll(states).toEqual(['executing']);
  expect(await tree()).toContain('Run First usingTools');
  await slider.press('Space');
  await poll(tree).toContain('Run First completed');
  await box.getByRole('button', { name: 'Play' }).waitFor();

  await press('Go live');
  await poll(states).toEqual(['unknown']);
});

test('on a phone, older Runs load by page and the chart pans and zooms', slow, async () => {
  const web = await startWeb({ viewport: narrow });
  const say = async (text: string) => web.client.runs.await((await web.submit(text)).runId!);
  for (let count = 1; count <= 32; count++) await say(`Turn ${count}`);
  const page = await web.open({ inspector: '1' });
  const { box, states, tree, press } = partsOf(page);
  const runs = async () =>
    (await tree()).filter((row) => row.startsWith('Run')).map((row) => Number(row.split(' ')[2]));
  const downFrom = (first: number, length: number) => Array.from({ length }, (_, index) => first - index);
  await poll(runs).toEqual(downFrom(32, 30));
  await press('Show older Runs');
  await poll(runs).toEqual(downFrom(32, 32));
  await say('Turn 33');
  await poll(runs).toEqual(downFrom(33, 33));
  expect(await box.locator('.inspector-panels').evaluate((it) => it.scrollWidth)).toBeLessThanOrEqual(
    narrow.width,
  );

  await poll(states).toEqual(['completed']);
  const state = box.locator('[data-state=completed]');
  const place = async () => (await state.boundingBox())!;
  await press('Fit');
  const fitted = await place();
  await state.press('+');
  await poll(async () => (await place()).width).toBeGreaterThan(fitted.width * 1.2);
  await state.press('0');
  await page.mouse.move(fitted.x, fitted.y);
  await page.mouse.down();
  await page.mouse.move(fitted.x - 50, fitted.y, { steps: 3 });
  await page.mouse.up();
  await poll(async () => Math.round(fitted.x - (await place()).x)).toBe(50);
});

test("it lights the Host's own actors, and follows a job until it is gone", slow, async () => {
  const web = await startWeb({ config: { permissionMode: 'full-access' } });
  const { box, states } = partsOf(await web.open({ inspector: '1' }));
  await box.getByRole('option', { name: 'Host serving' }).click();
  await poll(states).toEqual(['serving']);

  const command = 'until [ -e over ]; do sleep 0.1; done';
  web.model.script({ tools: [{ name: 'bash', input: { command, background: true } }] }, { text: 'Started.' });
  await web.submit('Start it');
  const job = box.getByRole('option', { name: /^Process until/ });
  await job.click();
  // The chart itself is drawn as a box, since a crash leaves any of its states.
  await poll(states).toEqual(['', 'running']);
  web.cli.write('over', '');
  await job.waitFor({ state: 'detached' });
});
