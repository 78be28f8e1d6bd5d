import { realpathSync } from 'node:fs';
import { ensureClient, type ProductClient } from '../client/node.ts';
import type { ClientInfo } from '../contract/methods/host.ts';
import type { Project } from '../contract/session.ts';

export interface CommonOptions {
  profile?: string;
  json?: boolean;
}

/** Does a command's work on the profile's Host, which is started if need be. Its Runs get our environment. */
export async function withClient<Result>(
  { profile }: CommonOptions,
  work: (client: ProductClient) => Promise<Result>,
  clientInfo: ClientInfo = { name: 'troupe-cli' },
): Promise<Result> {
  const client = await ensureClient({ profile, clientInfo, env: process.env });
  try {
    return await work(client);
  } finally {
    await client.disconnect();
  }
}

/** The current directory's Project, if it is one. Looking does not make it one. */
export async function projectHere(client: ProductClient): Promise<Project | undefined> {
  const here = realpathSync.native('.');
  return (await client.projects.list()).find(({ workDir }) => workDir === here);
}
