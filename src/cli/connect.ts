import { realpathSync } from 'node:fs';
import { startAndConnect } from '../client/local.ts';
import { type ClientOptions, connectClient, type ProductClient } from '../client/node.ts';
import { isUnwritable, type TroupeError } from '../contract/errors.ts';
import type { ClientInfo } from '../contract/methods/host.ts';
import type { Project } from '../contract/session.ts';
import type { HostChoice } from './hosting/host-choice.ts';
import { olderHostWarning } from './hosting/older-host.ts';
import { farDirectory, sshTransport } from './hosting/ssh.ts';
import { watchStore } from './hosting/store-gone.ts';
import { note, safeLine } from './output.ts';

export interface CommonOptions extends HostChoice {
  json?: boolean;
}

/** Does a command's work on the profile's Host, which is started if need be. Only a local one's Runs get our environment. */
export async function withClient<Result>(
  options: CommonOptions,
  work: (client: ProductClient) => Promise<Result>,
  clientInfo: ClientInfo = { name: 'troupe-cli' },
  whileAway?: ClientOptions['whileAway'],
): Promise<Result> {
  const client = await (options.ssh === undefined
    ? startAndConnect({ profile: options.profile, clientInfo, whileAway, env: process.env })
    : connectClient({ transport: sshTransport(options), clientInfo, whileAway }));
  const explain = watchStore(options);
  try {
    const warning = olderHostWarning(client, options);
    if (warning) note(safeLine(`warning: ${warning}`));
    return await work(client);
  } catch (error) {
    throw explain(error);
  } finally {
    await client.disconnect();
  }
}

/** As `withClient`, for a command that reads. Where the disk lets no Host start, it is told why, and reads without one. */
export async function withReader<Result>(
  options: CommonOptions,
  work: (client: ProductClient) => Promise<Result>,
  onNoHost = (cause: TroupeError): void =>
    note(safeLine(`No Host can start, so this is the store as the last one left it. ${cause.message}`)),
): Promise<Result> {
  let hasBegun = false;
  try {
    return await withClient(options, (client) => {
      hasBegun = true;
      return work(client);
    });
  } catch (error) {
    if (hasBegun || options.ssh !== undefined || !isUnwritable(error)) throw error;
    const { readWithoutHost } = await import('./hosting/reading.ts');
    return readWithoutHost(options, error, (client) => {
      onNoHost(error);
      return work(client);
    });
  }
}

/** The real path of "this directory" on the Host's machine: the current one, or the one that `--ssh` names. */
export async function directoryHere(client: ProductClient, { ssh }: CommonOptions): Promise<string> {
  return ssh === undefined ? realpathSync.native('.') : farDirectory(client, ssh);
}

/** This directory's Project, if it is one. Looking does not make it one. */
export async function projectHere(
  client: ProductClient,
  options: CommonOptions,
): Promise<Project | undefined> {
  const here = await directoryHere(client, options);
  return (await client.projects.list()).find(({ workDir }) => workDir === here);
}

export async function registerHere(client: ProductClient, options: CommonOptions): Promise<Project> {
  return client.projects.register(await directoryHere(client, options));
}
