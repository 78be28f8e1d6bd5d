// What a browser must fetch before it shows the first page, as the Host sends it.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { dist, inWorld, residentMiB, timeMs } from './world.mjs';

/** Text that only the code of each holds. */
const onDemand = { 'the inspector': 'org.eclipse.elk', 'the highlighter': 'Falling back to no-highlight' };

export async function measure(mock, report) {
  await inWorld(mock, {}, async (world) => {
    await world.start();
    const { endpoint, pid } = world.host();
    async function download(path) {
      const url = endpoint.replace('ws', 'http') + path;
      const [reply] = await once(get(url, { headers: { 'accept-encoding': 'gzip' } }), 'response');
      if (reply.statusCode !== 200) throw new Error(`${path} gave ${reply.statusCode}.`);
      const sent = await buffer(reply);
      return {
        bytes: sent.length,
        text: String(reply.headers['content-encoding'] ? gunzipSync(sent) : sent),
      };
    }

    const before = residentMiB(pid);
    const files = [];
    const firstMs = await timeMs(async () => {
      const page = await download('/');
      // Vite names there every chunk that the entry imports.
      const paths = [...page.text.matchAll(/(?:src|href)="(\/[^"]+)"/g)].map(([, path]) => path);
      files.push(page, ...(await Promise.all(paths.map(download))));
    });
    report('The first page, gzipped', files.reduce((sum, { bytes }) => sum + bytes, 0) / 1000, 'KB', 250);

    const assets = join(dist, 'web/assets');
    const built = readdirSync(assets).map((name) => readFileSync(join(assets, name), 'utf8'));
    for (const [name, mark] of Object.entries(onDemand)) {
      if (!built.some((text) => text.includes(mark)))
        throw new Error(`Nothing built has the mark of ${name}.`);
      report(
        `  its files that hold ${name}`,
        files.filter(({ text }) => text.includes(mark)).length,
        'files',
        0,
      );
    }
    report("Serving it, the Host's first HTTP request included", firstMs, 'ms');
    report('Memory that this added to the Host', residentMiB(pid) - before, 'MiB');
  });
}
