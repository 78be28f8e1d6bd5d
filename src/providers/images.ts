// Makes the one copy of an image that every provider takes, so that it also serves after a change of model.

import type { Image } from '../contract/common.ts';
import { limits } from '../contract/limits.ts';
import { TaskQueue } from '../system/task-queue.ts';

/** An image as a model gets it. `note` says how it differs from the original, as the end of a sentence. */
export type FittedImage = Image & { note?: string };

/** What a model gets for an attachment: the image, or the reason why there is none. */
export type ShownImage = FittedImage | { fault: string };

/** sharp works in the thread pool that the store commits in, so it gets one thread at a time. */
const queue = new TaskQueue();

/** Gives back `image` itself if it fits as it is, and throws if it can't be decoded. */
export function fitImage(image: Image): Promise<FittedImage> {
  return queue.add(() => fit(image));
}

async function fit(image: Image): Promise<FittedImage> {
  const { default: sharp } = await import('sharp');
  // No image is read twice, so a cache would only hold memory.
  sharp.cache(false);
  sharp.concurrency(1);
  const source = sharp(Buffer.from(image.data, 'base64'), {
    autoOrient: true,
    // The default also fails on warnings, which sound photos from some phones give.
    failOn: 'error',
    limitInputPixels: limits.imagePixels,
  });
  const { format, space, orientation = 1, pages = 1, autoOrient: upright } = await source.metadata();
  // Even an image that fits is decoded, since only that shows whether it is damaged.
  const { data: pixels, info } = await source
    .resize(limits.fittedImageSide, limits.fittedImageSide, { fit: 'inside', withoutEnlargement: true })
    .raw()
    .toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  const isScaled = width !== upright.width || height !== upright.height;

  // Gemini takes no GIF, and llama.cpp no WebP. Nor does every server apply an orientation, or read CMYK.
  const isPlain = ['png', 'jpeg'].includes(format) && ['srgb', 'b-w'].includes(space) && orientation === 1;
  if (isPlain && !isScaled && image.data.length <= limits.fittedImageLength) return image;

  const changes = [
    pages > 1 && 'is the first frame of an animation',
    isScaled && scaleNote(upright, info),
  ].filter(Boolean);
  const note = changes.join(', and ') || undefined;
  const decoded = sharp(pixels, { raw: { width, height, channels } });
  if (format !== 'jpeg') {
    // PNG keeps a screenshot's text sharp. One that comes out long is a photo, which JPEG suits better.
    const data = (await decoded.png().toBuffer()).toString('base64');
    if (data.length <= limits.fittedImageLength / 3) return { mediaType: 'image/png', data, note };
  }
  // At this quality even noise of the largest size is short enough.
  const jpeg = await decoded.flatten({ background: 'white' }).jpeg({ quality: 80 }).toBuffer();
  return { mediaType: 'image/jpeg', data: jpeg.toString('base64'), note };
}

interface Size {
  width: number;
  height: number;
}

function scaleNote(from: Size, to: Size): string {
  const factor = Math.max(from.width, from.height) / Math.max(to.width, to.height);
  const sizes = `from ${from.width}x${from.height} to ${to.width}x${to.height}`;
  return `was scaled ${sizes}. Multiply coordinates by ${Number(factor.toFixed(3))} for the original`;
}

/** How many images a server takes, if its refusal of `sent` images says so. Servers take from 5 to thousands. */
export function imageCountIn(refusal: string, sent: number): number | undefined {
  if (!/too many images|too much media|number of images|\b\d+ image/i.test(refusal)) return undefined;
  // The numbers in `messages.3.content` and `llama-4` count nothing.
  const numbers = (refusal.match(/(?<![\w.[-])\d+\b/g) ?? []).map(Number);
  const most = Math.max(0, ...numbers.filter((number) => number < sent));
  return most || undefined;
}
