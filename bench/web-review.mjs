// Opening Changes on 200 files that the Session changed, and on one huge file. It needs Chromium on PATH.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { inWorld, median } from './world.mjs';

/** Every fifth line is one that the Session changes. */
const source = (lines) =>
  Array.from(
    { length: lines },
    (_, at) => `const value${at} = compute(${at % 5 ? 0 : 1}, 'some words');\n`,
  ).join('');

export async function measure(mock, report) {
  const executablePath = execFileSync(
    '/bin/sh',
    ['-c', 'command -v chromium || command -v chromium-headless-shell'],
    { encoding: 'utf8' },
  ).trim();
  const browser = await chromium.launch({ executablePath, env: { PATH: process.env.PATH } });
  try {
    const many = await opening(mock, browser, 200, 200);
    report('Changes, 200 files of 200 lines: to the first lines', many.firstMs, 'ms', 1000);
    report('  the longest task, with a jump to the last file', many.longestMs, 'ms', 100);
    report('  the same in CPU time', many.longestCpuMs, 'ms', 100);
    const huge = await opening(mock, browser, 1, 50_000);
    report('One file of 50,000 lines: the longest task', huge.longestMs, 'ms', 200);
    report('  the same in CPU time', huge.longestCpuMs, 'ms', 200);
  } finally {
    await browser.close();
  }
}

/** Medians of three new pages. */
function opening(mock, browser, files, lines) {
  return inWorld(mock, { permissionMode: 'full-access' }, async (world) => {
    for (let at = 0; at < files; at++) writeFileSync(join(world.workDir, `file-${at}.ts`), source(lines));
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.invalid', ...args], {
        cwd: world.workDir,
        env: world.env,
      });
    git('add', '.');
    git('commit', '-qm', 'first');
    const client = await world.start();
    const { id: session, ended } = await world.session(client);
    const input = { command: "sed -i 's/compute(1/compute(2/' file-*.ts" };
    // The huge one is changed from outside, since git's diff goes further than a Session's own.
    if (files === 1) execFileSync('/bin/sh', ['-c', input.command], { cwd: world.workDir });
    else
      await ended(
        (await client.runs.startTool({ sessionId: session, inputId: randomUUID(), name: 'bash', input }))
          .runId,
      );
    const { endpoint, token } = world.host();
    const url = `${endpoint.replace('ws:', 'http:')}/#${new URLSearchParams({ token, session })}`;
    const rounds = [];
    while (rounds.length < 3) rounds.push(await openOnce(browser, url, files));
    return Object.fromEntries(
      Object.keys(rounds[0]).map((key) => [key, median(rounds.map((it) => it[key]))]),
    );
  });
}

async function openOnce(browser, url, files) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url);
  const changes = await page.getByRole('button', { name: 'Changes', exact: true }).elementHandle();
  await browser.startTracing(page, { categories: ['toplevel'] });
  // All in the page, since Playwright's own searches would be tasks there too.
  const firstMs = await changes.evaluate(async (button, files) => {
    async function drawn(find) {
      const end = performance.now() + 60_000;
      while (!find()) {
        if (performance.now() > end) throw new Error('No line of the diff was drawn.');
        await new Promise(requestAnimationFrame);
      }
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    }
    const all = (selector) => [...document.querySelectorAll(selector)];
    const start = performance.now();
    button.click();
    await drawn(() => document.querySelector(files > 1 ? '.review-number' : '.review-file'));
    const firstMs = performance.now() - start;
    if (all('.review-list button').length !== files) throw new Error('Files are missing from the list.');
    all('.review-list button').at(-1).click();
    const last = all('.review-file').at(-1);
    await drawn(() => last.querySelector('.review-number'));
    return firstMs;
  }, files);
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  await page.close();
  const threads = traceEvents.filter(
    ({ name, args }) => name === 'thread_name' && args.name === 'CrRendererMain',
  );
  const tasks = traceEvents.filter(
    ({ pid, tid, dur }) => dur && threads.some((it) => it.pid === pid && it.tid === tid),
  );
  if (tasks.length === 0) throw new Error("The trace has no task of the page's thread.");
  const longest = (key) => tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1000;
  return { firstMs, longestMs: longest('dur'), longestCpuMs: longest('tdur') };
}
