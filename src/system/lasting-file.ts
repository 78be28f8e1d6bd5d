import { open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { replaceFile } from './replace-file.ts';

// For a file that a stored row will vouch for: its folder is synced too, so that a power cut can't undo the change.

export async function writeLasting(path: string, text: string): Promise<void> {
  await replaceFile(path, text);
  await syncFolder(dirname(path));
  // The folder may be new.
  await syncFolder(dirname(dirname(path)));
}

export async function removeLasting(path: string): Promise<void> {
  await rm(path);
  await syncFolder(dirname(path));
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
