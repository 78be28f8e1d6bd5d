import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { readPrivateJson, writePrivateJson } from './private-json.ts';
import type { ProfilePaths } from './profile.ts';

const access = z.object({ token: z.string().regex(/^[\w-]{43}$/), port: z.number().optional() });

/** `access.json`: what a Host takes over from the one before, so that an open page finds its way back. */
export type Access = z.infer<typeof access>;

/** What a Host starts with. It takes the `fresh` token only if it can't take over the one from `before`. */
export interface Secrets {
  before: Access | undefined;
  fresh: string;
  linkToken: string;
}

export function newToken(): string {
  return randomBytes(32).toString('base64url');
}

/** A file that is missing or damaged leaves nothing to take over. */
export function readAccess(paths: ProfilePaths): Access | undefined {
  return readPrivateJson(paths.access, access);
}

export function writeAccess(paths: ProfilePaths, value: Access): Promise<void> {
  return writePrivateJson(paths.access, value);
}

/** The next Host takes it. The port stays, so that an open page can say that it needs a new link. */
export function renewToken(paths: ProfilePaths): Promise<void> {
  return writeAccess(paths, { ...readAccess(paths), token: newToken() });
}
