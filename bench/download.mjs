// A download through the sandbox's proxy, against the same with no sandbox. Run by itself, it is the server.
import { execFileSync, fork } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs, inWorld, median } from './world.mjs';

const MiB = 1024 * 1024;
const pieces = 256;

export async function measure(mock, report) {
  await inWorld(mock, { sandbox: 'required' }, async (world) => {
    const pem = join(world.workDir, '../server.pem');
    const request = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench'.split(' ');
    execFileSync('openssl', ['req', ...request, '-keyout', pem, '-out', pem], { stdio: 'ignore' });
    const server = fork(new URL(import.meta.url), [pem], { env: {} });
    try {
      const [origin] = await once(server, 'message');
      const client = await world.start();
      await client.config.patch({ sandboxSites: [origin] });
      const { pid } = await client.host.status();
      const [direct, proxied] = [await open(world, client, 'full-access'), await open(world, client)];
      for (const [path, name, target] of [
        ['/1000', 'at 1 Gbit/s', 1.25],
        ['/0', 'with no limit', 1.25],
      ]) {
        const times = [[], [], []];
        for (let round = 0; round < 5; round++) {
          times[0].push(await direct(origin + path));
          const before = cpuMs(pid);
          times[1].push(await proxied(origin + path));
          times[2].push(cpuMs(pid) - before);
        }
        const [bare, through, cpu] = times.map(median);
        report(`${pieces} MiB over HTTPS ${name}, median of 5`, bare, 'ms');
        report('  through the proxy', through / bare, '×', target);
        report("  the Host's CPU time for a GiB", (cpu * 1024) / pieces, 'ms');
      }
    } finally {
      server.kill();
    }
  });
}

/** Gives how long curl itself says that a download took. */
async function open(world, client, permissionMode = 'accept-edits') {
  const { projectId } = await client.projects.register(world.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId, settings: { permissionMode } });
  return async (url) => {
    const command = `curl -ksSf --noproxy '' -o /dev/null -w '%{size_download} %{time_total}' ${url} > took`;
    const { runId } = await client.runs.startTool({
      sessionId,
      inputId: randomUUID(),
      name: 'bash',
      input: { command },
    });
    await client.runs.await(runId);
    const [bytes, seconds] = readFileSync(join(world.workDir, 'took'), 'utf8').split(' ').map(Number);
    if (bytes !== pieces * MiB) throw new Error('The download did not come whole.');
    return seconds * 1000;
  };
}

if (process.send) {
  const [pem, piece] = [readFileSync(process.argv[2]), randomBytes(MiB)];
  const server = createServer({ key: pem, cert: pem }, async ({ url }, response) => {
    const [start, mbits] = [performance.now(), Number(url.slice(1))];
    response.writeHead(200, { 'content-length': pieces * MiB });
    for (let sent = 0; sent < pieces; sent++) {
      const early = mbits && start + (sent * MiB * 8) / (mbits * 1000) - performance.now();
      if (early > 0) await sleep(early);
      if (!response.write(piece)) await once(response, 'drain');
    }
    response.end();
  });
  server.listen(0, '127.0.0.1', () => process.send(`https://127.0.0.1:${server.address().port}`));
}
