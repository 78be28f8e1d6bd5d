import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../contract/errors.ts';
import { troupeHome } from '../system/home.ts';
import { readPrivateJson, writePrivateJson } from './private-json.ts';

export interface ProfileOptions {
  /** By default `TROUPE_HOME`, else `~/.troupe`. */
  homeDir?: string;
  /** By default `TROUPE_PROFILE`, else `default`. */
  profile?: string;
}

/** Where a profile's files are. Every path is absolute. */
export interface ProfilePaths {
  homeDir: string;
  profile: string;
  configFile: string;
  profileDir: string;
  database: string;
  lock: string;
  descriptor: string;
  access: string;
  log: string;
  exits: string;
  keys: string;
  pairings: string;
  checkpoints: string;
  drafts: string;
}

export function profilePaths(options: ProfileOptions = {}): ProfilePaths {
  const homeDir = troupeHome(options.homeDir);
  const profile = options.profile || process.env.TROUPE_PROFILE || 'default';
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]{0,63}$/u.test(profile)) {
    throw new TroupeError(
      'invalid_params',
      `${JSON.stringify(profile)} can't name a profile. Use a name such as "work", not a path.`,
    );
  }
  const profileDir = join(homeDir, 'profiles', profile);
  return {
    homeDir,
    profile,
    configFile: join(homeDir, 'config.json'),
    profileDir,
    database: join(profileDir, 'troupe.db'),
    lock: join(profileDir, 'host.lock'),
    descriptor: join(profileDir, 'host.json'),
    access: join(profileDir, 'access.json'),
    log: join(profileDir, 'host.log'),
    exits: join(profileDir, 'exits'),
    keys: join(profileDir, 'keys.json'),
    pairings: join(profileDir, 'relay.json'),
    checkpoints: join(profileDir, 'checkpoints'),
    drafts: join(profileDir, 'drafts'),
  };
}

/** The folder of what terminals have typed in a Session and not sent. An id may look like a path. */
export function draftsOf(paths: ProfilePaths, sessionId: string): string {
  return join(paths.drafts, createHash('sha256').update(sessionId).digest('hex'));
}

const descriptor = z.object({
  endpoint: z.string(),
  token: z.string(),
  /** Opens this Host and no later one. */
  linkToken: z.string().optional(),
  pid: z.number(),
  /** Of that process, since a pid alone proves nothing. */
  startTime: z.string().optional(),
  /** The process is nothing but this Host, and not an app that embeds it. */
  isDaemon: z.boolean().optional(),
  hostId: z.string(),
  version: z.string(),
});

/** `host.json`. It outlives a killed Host, so only an answer from that `hostId` proves that one runs. */
export type Descriptor = z.infer<typeof descriptor>;

/** A file that is missing or damaged names no Host. */
export function readDescriptor(paths: ProfilePaths): Descriptor | undefined {
  return readPrivateJson(paths.descriptor, descriptor);
}

export function writeDescriptor(paths: ProfilePaths, value: Descriptor): Promise<void> {
  return writePrivateJson(paths.descriptor, value);
}

/** The one message that a daemon sends its launcher, over Node's IPC channel. With no `error`, it listens. */
export interface StartReport {
  error?: Pick<TroupeError, 'code' | 'message' | 'details'>;
}
