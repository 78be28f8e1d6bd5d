import { hint } from '../../hosting/hint.ts';
import type { App } from '../app.ts';
import { section } from '../draw/text.ts';

export async function config(app: App, verb: string): Promise<void> {
  if (!verb) return show(app);
  if (verb.toLowerCase() !== 'reload')
    throw new Error(`Use /config, or /config reload. \`${hint('config set')}\` changes a value.`);
  const { issues, restartNeeded } = await app.client.config.reload();
  sayRestart(app, restartNeeded);
  if (issues.length > 0) throw new Error(issues.join('\n'));
  app.say('The config is reloaded.');
}

async function show(app: App): Promise<void> {
  const { client, projectId } = app;
  const [{ entries, restartNeeded }, modules] = await Promise.all([
    client.config.readEffective({ projectId }),
    client.hooks.list({ projectId }),
  ]);
  // The defaults come first, so that what was chosen is still on the screen at the end.
  const groups = new Map<string, [string, string][]>([['Defaults', []]]);
  for (const { key, value, source, from } of entries) {
    const title = source === 'default' ? 'Defaults' : `From ${from ?? 'the app that embeds the Host'}`;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    groups.set(title, [...(groups.get(title) ?? []), [key, text]]);
  }
  for (const [title, rows] of groups) app.print((width) => section(title, rows, width));

  const rows = modules.map(({ state, path, hooks, commands, error, lastFault }): [string, string] => {
    const offers = [...hooks, ...commands.map((name) => `/${name}`)].join(', ');
    return [
      state,
      [path, error ?? offers, lastFault && `Last fault: ${lastFault}`].filter(Boolean).join('\n'),
    ];
  });
  if (rows.length > 0) app.print((width) => section('Extension modules', rows, width));
  sayRestart(app, restartNeeded);
  app.say("/config reload reads the files again. This Session's own model, mode and effort are at the foot.");
}

function sayRestart(app: App, keys: string[]): void {
  for (const key of keys) app.say(`The new ${key} waits for \`${hint('daemon restart')}\`.`);
}
