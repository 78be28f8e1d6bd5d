import { delimiter, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { isInside } from '../real-path.ts';
import type { FrozenFolder } from './frozen.ts';
import { type Area, accessAt, type Layout, outerFirst, pinnedFolders } from './layout.ts';
import { real } from './repository.ts';

interface Mount {
  path: string;
  args: string[];
}

/**
 * The options that follow the probe's. There is no `--die-with-parent`: bwrap dies at TERM,
 * and would take the command with it before it could clean up.
 */
export function bubblewrap(
  layout: Layout,
  env: Env,
  hasNetwork: boolean,
  toFreeze: FrozenFolder[] = [],
): { argv: string[]; env: Env } {
  // A read-only mount does not keep a command from a socket, so the folders that hold most of them are replaced.
  const replaced = [...new Set(['/tmp', '/run', '/var/run'].flatMap((path) => real(path) ?? []))];
  const isReplaced = (path: string): boolean => replaced.some((folder) => isInside(path, folder));
  const shown = layout.areas.filter(({ access }) => access === 'read' || access === 'write');
  const isGone = (path: string): boolean => isReplaced(path) && !accessAt(path, shown);
  const wanted = layout.areas.filter(({ path }) => !isGone(path));
  // A mount point can't be renamed.
  const areas = [...pinnedFolders(wanted).map((path): Area => ({ path, access: 'write' })), ...wanted];
  const frozen = toFreeze.filter(({ path }) => !isGone(path));
  const emptied = frozen.map(({ path }): Area => ({ path, access: 'hide' }));
  // Of those at one path, the last counts.
  const mounts = [
    mountOf({ path: '/', access: 'read' }),
    ...frozen.flatMap(({ entries }) => entries.map(entryMount)),
    { path: '/dev', args: ['--dev', '/dev'] },
    { path: '/proc', args: ['--proc', '/proc'] },
    ...replaced.map((path) => mountOf({ path, access: 'hide' })),
    ...tempMounts(layout.tempDir, areas),
    ...linksThrough(isGone, env),
    ...[...areas, ...emptied].map(mountOf),
    // A link does for its real path, and is quicker to make than a mount.
    { path: layout.tempDir, args: ['--symlink', '/tmp', layout.tempDir] },
  ];
  const sealed = [...areas, ...emptied].filter(({ access }) => access === 'hide' || access === 'deny-folder');
  return {
    argv: [
      ...(hasNetwork ? ['--share-net'] : []),
      ...outerFirst([...new Map(mounts.map((it) => [it.path, it])).values()]).flatMap(({ args }) => args),
      // Last, since mounts inside them had to be made first.
      ...sealed.flatMap(({ path }) => ['--remount-ro', path]),
      ...['--chdir', layout.workDir],
    ],
    env: { ...env, TMPDIR: '/tmp' },
  };
}

/** What is denied must not look empty, or git would commit it as deleted. */
function mountOf({ path, access, source = path }: Area): Mount {
  const args = {
    read: ['--ro-bind', source],
    write: ['--bind', source],
    hide: ['--tmpfs'],
    'deny-folder': ['--perms', '000', '--tmpfs'],
    'deny-file': ['--ro-bind', '/dev/null'],
  }[access];
  return { path, args: [...args, path] };
}

function entryMount({ path, linksTo }: FrozenFolder['entries'][number]): Mount {
  return { path, args: linksTo ? ['--symlink', linksTo, path] : ['--ro-bind-try', path, path] };
}

/** The way to a Project that lies in /tmp is made in memory, where no earlier command can have left a link. */
function tempMounts(source: string, areas: Area[]): Mount[] {
  const tmp = real('/tmp') ?? '/tmp';
  const ways = areas.flatMap(({ path }) =>
    path.startsWith(`${tmp}/`) ? `${tmp}/${path.slice(tmp.length + 1).split('/')[0]}` : [],
  );
  return [
    mountOf({ path: tmp, access: 'write', source }),
    ...ways.filter((path) => !accessAt(path, areas)).map((path) => mountOf({ path, access: 'hide' })),
  ];
}

/** What is reached through /run: the resolver's file, and the programs of NixOS and of version managers such as fnm. */
function linksThrough(isGone: (path: string) => boolean, env: Env): Mount[] {
  const resolver = real('/etc/resolv.conf');
  const mounts = resolver && isGone(resolver) ? [mountOf({ path: resolver, access: 'read' })] : [];
  const onPath = (env.PATH ?? '').split(delimiter).map((path) => resolve('/', path));
  for (const path of onPath.filter((it) => isGone(it) && !isInside(it, '/tmp'))) {
    const target = real(path);
    if (target && !isGone(target)) mounts.push({ path, args: ['--symlink', target, path] });
  }
  return mounts;
}
