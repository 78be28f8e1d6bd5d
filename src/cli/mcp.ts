import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { ProductClient } from '../client/node.ts';
import { pairs } from '../client/typed-config.ts';
import { checkServerName } from '../client/typed-names.ts';
import { describeKept, describeLogout, pasteAdvice } from '../client/wording.ts';
import { timeoutSignal } from '../contract/countdown.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { McpStatus } from '../contract/methods/mcp.ts';
import { oneLine } from '../contract/text.ts';
import { type CommonOptions, projectHere, registerHere, withClient } from './connect.ts';
import { hint, shellWord } from './hosting/hint.ts';
import { note, safeLine, writeJson, writeTable } from './output.ts';

interface AddOptions extends CommonOptions {
  env?: string[];
  header?: string[];
  type?: string;
}

export function list(options: CommonOptions): Promise<void> {
  return withClient(options, async (client) => {
    const scope = await scopeHere(client, options);
    // One that takes longer is shown as starting.
    const signal = timeoutSignal(limits.mcpListMs);
    await client.mcp.listTools({ ...scope, signal }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    const all = await client.mcp.status(scope);
    const offers = await client.mcp.listOffers(scope);
    if (options.json || all.length > 0 || offers.length === 0) await show(options, all);
    for (const { name, file, state, entry } of offers) {
      if (state === 'accepted') continue;
      note(safeLine(`${name}, in ${file}, is ${state}: ${JSON.stringify(entry)}`));
      note(`  \`${hint(`mcp accept ${safeLine(shellWord(name))}`)}\` lets it start.`);
    }
    const paths = scope.projectId ? (await client.projects.readUnagreed(scope.projectId)).paths : [];
    const files = paths.filter((path) => path.endsWith('.json')).join(' and ');
    if (files) note(`What is new in ${files} counts once you agree to it: run \`${hint('trust')}\`.`);
  });
}

export function add(options: AddOptions, name: string, target: string, args: string[]): Promise<void> {
  const { type = /^https?:\/\//i.test(target) ? 'http' : 'stdio', env, header } = options;
  if (type === 'stdio' ? header : env || args.length > 0) {
    throw new TroupeError('invalid_params', 'A command takes arguments and --env, and a URL takes --header.');
  }
  checkServerName(name);
  const server =
    type === 'stdio'
      ? { command: target, args, env: env && pairs(env, '=', '--env NAME=value') }
      : { type, url: target, headers: header && pairs(header, ':', '--header "Name: value"') };
  return withClient(options, async (client) => {
    const { mcp } = client;
    const isKnown = (await mcp.listServers()).some((it) => it.name === name);
    await mcp.upsertServer(name, server);
    note(`${isKnown ? 'Replaced' : 'Added'} ${safeLine(name)}. \`${hint('mcp list')}\` tries it.`);
    const here = (await mcp.listServers(await scopeHere(client, options))).find((it) => it.name === name);
    if (here?.source === 'project')
      note(safeLine(`In this Project the server of that name in ${here.file} counts instead.`));
  });
}

export function remove(options: CommonOptions, name: string): Promise<void> {
  return withClient(options, async ({ mcp }) => {
    const hadLogin = (await mcp.status()).some((it) => it.name === name && it.login?.keptIn);
    await mcp.deleteServer(name);
    note(`Removed ${safeLine(name)}.`);
    if (hadLogin) note(`Its login is kept until you run \`${hint(`mcp logout ${safeLine(name)}`)}\`.`);
  });
}

export function accept(options: CommonOptions, names: string[]): Promise<void> {
  return answerOffers(options, names, true);
}

export function refuse(options: CommonOptions, names: string[]): Promise<void> {
  return answerOffers(options, names, false);
}

function answerOffers(options: CommonOptions, names: string[], accept: boolean): Promise<void> {
  return withClient(options, async (client) => {
    const { projectId } = await registerHere(client, options);
    const all = await client.mcp.listOffers({ projectId });
    const unknown = names.find((name) => !all.some((it) => it.name === name));
    const why = `\`${hint('doctor')}\` lists those that are not offered, and why.`;
    if (unknown)
      throw new TroupeError('not_found', `No other agent's server "${unknown}" is on offer here. ${why}`);
    const meant = all.filter(({ name, state }) =>
      names.length > 0 ? names.includes(name) : state === 'waiting',
    );
    if (meant.length === 0) return note(`No server waits for an answer. ${why}`);
    await client.mcp.answerOffers({ projectId, ids: meant.map(({ id }) => id), accept });
    for (const { name, file, entry } of meant)
      note(safeLine(`${accept ? 'Accepted' : 'Refused'} ${name}, in ${file}: ${JSON.stringify(entry)}`));
  });
}

export function login(options: CommonOptions, name: string): Promise<void> {
  return withClient(options, async (client) => {
    const scope = await scopeHere(client, options);
    const { url } = await client.mcp.login(name, scope);
    note(`To log in to ${safeLine(name)}, open this address:`);
    await writeTable([[url]]);
    note(`${pasteAdvice} here.`);
    const lines = createInterface({ input: process.stdin, terminal: false });
    lines.on('line', (redirect) => {
      if (!redirect.trim()) return;
      // The wait below reports every other failure.
      client.mcp.finishLogin(name, { ...scope, redirect }).catch((error: unknown) => {
        if (error instanceof TroupeError && error.code === 'invalid_params') note(safeLine(error.message));
      });
    });
    const done = await client.mcp.finishLogin(name, scope).finally(() => lines.close());
    note(safeLine(`The login is ${describeKept(done)}`));
    await show(options, [done.status]);
  });
}

export function logout(options: CommonOptions, name: string): Promise<void> {
  return withClient(options, async ({ mcp }) => note(safeLine(describeLogout(name, await mcp.logout(name)))));
}

export function tools(options: CommonOptions, name?: string): Promise<void> {
  return withClient(options, async (client) => {
    const scope = await scopeHere(client, options);
    const all = await client.mcp.listTools({ ...scope, name });
    await (options.json
      ? writeJson(all)
      : writeTable(all.map((it) => [it.name, oneLine(it.description, 100)])));
    explain((await client.mcp.status(scope)).filter((it) => !name || it.name === name));
  });
}

export function reload(options: CommonOptions, name?: string): Promise<void> {
  return withClient(options, async (client) =>
    show(options, await client.mcp.reloadServers({ ...(await scopeHere(client, options)), name })),
  );
}

async function scopeHere(client: ProductClient, options: CommonOptions): Promise<{ projectId?: string }> {
  const files = [
    '.mcp.json',
    '.troupe/config.json',
    '.codex',
    '.opencode',
    'opencode.json',
    'opencode.jsonc',
  ];
  const hasOwn = files.some((it) => existsSync(it));
  const project = hasOwn ? await client.projects.register(process.cwd()) : await projectHere(client, options);
  return { projectId: project?.projectId };
}

async function show({ json }: CommonOptions, all: McpStatus[]): Promise<void> {
  if (json) return void (await writeJson(all));
  if (all.length === 0) return note(`There are no MCP servers. Add one with \`${hint('mcp add')}\`.`);
  const rows = all.map((it) => [it.name, it.state, `${it.toolCount}`, it.file ?? 'an editor']);
  await writeTable([['NAME', 'STATE', 'TOOLS', 'FROM'], ...rows]);
  explain(all);
}

function explain(all: McpStatus[]): void {
  for (const { name, error, warnings } of all) {
    for (const line of [error ?? [], warnings].flat()) note(safeLine(`${name}: ${line}`));
  }
}
