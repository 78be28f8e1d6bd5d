import { createHash } from 'node:crypto';
import { type Image, imageTypes } from '../../contract/common.ts';
import { pastLimit, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';

export function checkTextSize(text: string): void {
  if (Buffer.byteLength(text) > limits.inputTextBytes) throw tooLarge('The text', 'inputTextBytes');
}

/** The images with the types that their bytes show, since a file's name or a client's label is often wrong. */
export async function identifyImages(images: Image[]): Promise<Image[]> {
  const max = limits.imagesPerInput;
  if (images.length > max) {
    const message = `A message may have ${max} images (imagesPerInput). Send fewer at once.`;
    throw pastLimit('too_large', 'imagesPerInput', message);
  }
  const identified: Image[] = [];
  for (const [index, { data }] of images.entries()) {
    const name = `attachments[${index}]`;
    if (Buffer.byteLength(data, 'base64') > limits.imageBytes) throw tooLarge(name, 'imageBytes');
    const refuse = (cause: string): TroupeError =>
      new TroupeError('invalid_params', `${name} ${cause}.`, { index });
    const bytes = Buffer.from(data, 'base64');
    if (bytes.toString('base64') !== data)
      throw refuse('is not plain base64: leave out any "data:" prefix and line breaks');
    const { default: imageType } = await import('image-type');
    const mediaType = (await imageType(bytes).catch(() => undefined))?.mime;
    if (!mediaType) throw refuse('is not an image');
    if (!imageTypes.includes(mediaType))
      throw refuse(`is ${mediaType}. Convert it to PNG, JPEG, GIF or WebP`);
    identified.push({ mediaType, data });
  }
  return identified;
}

/** Tells a repeat of an intent from another that has its id. */
export function fingerprintOf(...content: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('base64url');
}

export function reusedId(id: string): TroupeError {
  return new TroupeError(
    'conflict',
    `The id ${JSON.stringify(id)} was already used with other content. Use a new id.`,
  );
}

function tooLarge(what: string, limit: 'inputTextBytes' | 'imageBytes'): TroupeError {
  return pastLimit('too_large', limit, `${what} is larger than ${limits[limit] / 2 ** 20} MiB (${limit}).`);
}
