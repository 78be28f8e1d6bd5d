import { imageTypes } from '../../../contract/common.ts';
import type { Image } from '../../../contract/index.ts';
import { limits } from '../../../contract/limits.ts';
import type { Draft } from './draft.ts';

/** Attaches the files that can be, and then throws with the cause for each of the others. */
export async function attach(draft: Draft, files: File[]): Promise<void> {
  const images = await Promise.all(files.filter((file) => !faultOf(file)).map(toImage));
  const ids = await draft.keepImages(images);
  draft.change({ imageIds: [...draft.getSnapshot().imageIds, ...ids] });
  const faults = files.flatMap((file) => faultOf(file) ?? []);
  if (faults.length > 0) throw new Error(faults.join('\n'));
}

function faultOf({ name, type, size }: File): string | undefined {
  if (!imageTypes.includes(type)) return `${name} is not a PNG, JPEG, GIF or WebP image.`;
  return size > limits.imageBytes ? `${name} is larger than ${limits.imageBytes / 2 ** 20} MiB.` : undefined;
}

function toImage(file: File): Promise<Image> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ mediaType: file.type, data: String(reader.result).replace(/^[^,]*,/, '') });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
