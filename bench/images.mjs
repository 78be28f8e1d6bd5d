// A Session whose model has read thirty images of 1 MB, of which a request has the newest that fit.
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { startJobModel } from './job.mjs';
import { inWorld, median } from './world.mjs';

export async function measure(_mock, report) {
  const model = await startJobModel();
  await inWorld(model, {}, async (world) => {
    const calls = [];
    while (calls.length < 30) {
      // Noise, which PNG can't shrink.
      const raw = { width: 640, height: 520, channels: 3 };
      const path = join(world.workDir, `image-${calls.length}.png`);
      await sharp(randomBytes(640 * 520 * 3), { raw }).toFile(path);
      calls.push({ path, gives: [] });
    }
    while (calls.length < 60) {
      const [path, word] = [join(world.workDir, `note-${calls.length}.txt`), `word-${calls.length}`];
      writeFileSync(path, `${word}\n`);
      calls.push({ path, gives: [word] });
    }
    const session = await world.session(await world.start());
    const { steps, lastRequest } = await model.run(calls, session.turn);
    const status = readFileSync(`/proc/${world.host().pid}/status`, 'utf8');
    const [stepMs, bareMs] = [median(steps.slice(30)), await model.bareSendMs(lastRequest)];
    report('A step that reads an image', median(steps.slice(0, 30)), 'ms');
    report('The last request', lastRequest.length / 1e6, 'MB');
    report('  images in it', lastRequest.toString().split('data:image/png').length - 1, '');
    report('  a bare send of it', bareMs, 'ms');
    report('A step after the thirty images', stepMs, 'ms');
    report('  against the bare send', stepMs / bareMs, '×', 2);
    report("The Host's most memory", Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024, 'MiB', 250);
  }).finally(model.close);
}
