import type { Image } from '../../../contract/index.ts';
import { limits } from '../../../contract/limits.ts';
import type { Draft } from './draft.ts';

/** How each format's bytes start. A browser tells a file's type by its name, which is often wrong. */
const signatures = { png: /^.PNG/s, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

/** Attaches the files that can be, and then throws with the cause for each of the others. */
export async function attach(draft: Draft, files: File[]): Promise<void> {
  const read = await Promise.allSettled(files.map(toImage));
  const ids = await draft.keepImages(read.flatMap((it) => (it.status === 'fulfilled' ? it.value : [])));
  draft.change({ imageIds: [...draft.getSnapshot().imageIds, ...ids] });
  const faults = read.flatMap((it) => (it.status === 'rejected' ? it.reason.message : []));
  if (faults.length > 0) throw new Error(faults.join('\n'));
}

/** What a paste should attach, and whether its text goes into the editor as well. */
export function pasted(clipboard: DataTransfer): { files: File[]; hasText: boolean } {
  const files = [...clipboard.files];
  const lines = clipboard.getData('text/plain').match(/\S.*/g) ?? [];
  // A file manager's text only names the files.
  const hasText = lines.some((line) => !files.some(({ name }) => line.split(/[\\/]/).at(-1) === name));
  // An office program's picture only shows the text.
  return { files: hasText && clipboard.types.includes('text/rtf') ? [] : files, hasText };
}

async function toImage(file: File): Promise<Image> {
  const { name, size } = file;
  // A folder can't be read.
  const bytes = await file
    .slice(0, 12)
    .arrayBuffer()
    .catch(() => []);
  const start = String.fromCharCode(...new Uint8Array(bytes));
  const [format] = Object.entries(signatures).find(([, signature]) => signature.test(start)) ?? [];
  if (!format) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  if (size > limits.imageBytes) throw new Error(`${name} is larger than ${limits.imageBytes / 2 ** 20} MiB.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ mediaType: `image/${format}`, data: String(reader.result).replace(/^[^,]*,/, '') });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
