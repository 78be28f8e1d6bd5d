// The Host's peak memory when many clients send the largest messages at once, and what a small call waits meanwhile.
import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import sharp from 'sharp';
import { inWorld, sdk, timeMs } from './world.mjs';

export async function measure(mock, report) {
  const attachments = await Promise.all([noise(), noise()]);
  for (const [count, way] of [
    [1, 'WebSocket'],
    [6, 'WebSocket'],
    [24, 'WebSocket'],
    [6, 'HTTP'],
  ]) {
    const { peakMiB, seconds, statusMs } = await inWorld(mock, {}, (world) =>
      send(world, count, way, attachments),
    );
    report(`Peak memory for ${count} × 24 MB by ${way}, to the turns' end`, peakMiB, 'MiB', 600);
    report('  which took', seconds, 's');
    report("  the slowest answer to another client's status", statusMs, 'ms');
  }
}

async function send(world, count, way, attachments) {
  const client = await world.start();
  const { endpoint: url, token, pid } = world.host();
  const { projectId } = await client.projects.register(world.workDir);
  const turn = async () => {
    const sender = await world.connect(
      way === 'HTTP' ? { transport: new sdk.HttpTransport({ url, token }) } : {},
    );
    const { id: sessionId } = await sender.sessions.create({ projectId });
    return async () => {
      const { runId } = await sender.inputs.submit({
        sessionId,
        inputId: randomUUID(),
        text: 'look',
        attachments,
      });
      const { phase, error } = await sender.runs.await(runId);
      if (phase !== 'completed') throw new Error(`A turn ended as ${phase}: ${error?.message}`);
    };
  };
  const turns = await Promise.all(Array.from({ length: count }, turn));

  let [isDone, statusMs] = [false, 0];
  const sending = Promise.all(turns.map((take) => take()));
  const taking = timeMs(() => sending).finally(() => (isDone = true));
  taking.catch(() => {});
  // This process is busy with its own frames at first.
  await sleep(100);
  while (!isDone) statusMs = Math.max(statusMs, await timeMs(() => client.host.status()), await sleep(50, 0));
  const seconds = (await taking) / 1000;
  const peakMiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;
  return { peakMiB, seconds, statusMs };
}

/** A PNG of 9 MB, which is 12 in base64. */
async function noise() {
  const raw = { width: 1732, height: 1732, channels: 3 };
  const png = sharp(randomBytes(raw.width * raw.height * raw.channels), { raw }).png({ compressionLevel: 0 });
  return { mediaType: 'image/png', data: (await png.toBuffer()).toString('base64') };
}
