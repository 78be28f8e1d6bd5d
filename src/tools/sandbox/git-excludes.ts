// Git fails on an untracked file that it can't open. So in the sandbox, its repository ignores what is denied.
import { createHash } from 'node:crypto';
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { type Area, accessAt } from './layout.ts';
import { findRepository } from './repository.ts';

/** For bubblewrap: copies of `info/exclude` with those paths added. No command may be able to write to `folder`. */
export function excludesFor(areas: Area[], folder: string): Area[] {
  const added = new Map<string, string>();
  for (const { path, access } of areas) {
    const isInReach = access.startsWith('deny') && accessAt(dirname(path), areas) === 'write';
    const repository = isInReach && !/[\r\n]/.test(path) && findRepository(dirname(path));
    if (!repository) continue;
    const file = join(repository.commonDir ?? repository.gitDir, 'info/exclude');
    const pattern = relative(repository.root, path).replace(/[\\*?[ ]/g, '\\$&');
    added.set(file, `${added.get(file) ?? ''}\n/${pattern}`);
  }
  return [...added].flatMap(([path, lines]): Area[] => {
    const own = accessAt(path, areas) === 'write' && contentAt(path);
    if (!own) return [];
    const bytes = Buffer.concat([own, Buffer.from(`${lines}\n`)]);
    const source = join(folder, createHash('sha256').update(bytes).digest('hex').slice(0, 32));
    if (statNow(source)?.size !== bytes.length) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(source, bytes);
    }
    return [{ path, access: 'read', source }];
  });
}

/** Of the file at that very path. A command may have left a link there, to what it can't read itself. */
function contentAt(path: string): Buffer | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const stats = fstatSync(file);
    const isPlain = stats.isFile() && stats.size <= limits.secretFileBytes;
    return isPlain && readlinkSync(`/proc/self/fd/${file}`) === path ? readFileSync(file) : undefined;
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
