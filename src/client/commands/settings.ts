import { messageOf } from '../../contract/errors.ts';
import {
  efforts,
  type PermissionMode,
  permissionModes,
  type SettingsPatch,
} from '../../contract/settings.ts';
import { describeModel, type KnownModel } from '../models.ts';
import { describeKey } from '../wording.ts';
import { type Face, projectOf, showTable } from './face.ts';

const modeHints: Record<PermissionMode, string> = {
  plan: 'Reads and plans, and changes nothing',
  ask: 'Asks before it changes anything',
  'accept-edits': 'Edits the Project without asking',
  auto: 'A model judges what you would be asked',
  'full-access': 'Does anything without asking',
};

export async function setModel(face: Face, name: string): Promise<void> {
  const { client, sessionId } = face;
  const before = face.view().settings.provider;
  const patch = name ? { model: name } : await pickModel(face);
  await client.sessions.updateSettings(sessionId, patch);
  // The Host splits a `provider/model`, so the result is read back.
  const { provider = before, model } = await client.sessions.getSettings(sessionId);
  face.say(`The model is now ${model}${provider === before ? '' : `, of ${provider}`}.`);
}

async function pickModel(face: Face): Promise<SettingsPatch> {
  const { provider, model } = face.view().settings;
  const { catalog } = face.client;
  face.showProgress('Asking the provider for its models…');
  const [providers, { models, error }] = await Promise.all([
    catalog.providers(),
    // This list is also the way out of a provider that no longer works.
    catalog
      .models({ provider })
      .catch((fault: unknown) => ({ models: [] as KnownModel[], error: messageOf(fault) })),
  ]);
  const others = await Promise.all(
    providers
      .filter((it) => it.model && it.keySource !== 'missing' && it.name !== provider)
      .map(async (known) => {
        const list = await catalog.models({ provider: known.name, ask: false }).catch(() => undefined);
        return { known, facts: list?.models.find(({ id }) => id === known.model) };
      }),
  );
  face.showProgress('');
  if (error) face.say(`The provider's own list is missing. ${error}`);
  const inUse = `in use · ${describeModel(models.find(({ id }) => id === model) ?? {})}`;
  return face.choose<SettingsPatch>({
    title: "Choose a model, or type another's name. Prices are for a million tokens",
    choices: [
      ...(model ? [{ value: { model }, label: `${model} (${provider})`, hint: inUse }] : []),
      ...models
        .filter(({ id }) => id !== model)
        .map(({ id, ...facts }) => ({
          // A name with a slash could be read as another provider's.
          value: id.includes('/') ? { provider, model: id } : { model: id },
          label: `${id} (${provider})`,
          hint: describeModel(facts),
        })),
      ...others.map(({ known, facts = {} }) => ({
        value: { provider: known.name, model: known.model },
        label: `${known.model} (${known.name})`,
        hint: `${describeModel(facts)} · ${describeKey(known)}`,
      })),
    ],
    typed: (text) => ({ value: { model: text }, label: `${text} (${provider})`, hint: 'as typed' }),
  });
}

export async function setMode(face: Face, given: string): Promise<void> {
  const permissionMode = given
    ? oneOf(permissionModes, given)
    : await face.choose({
        title: 'Choose a mode',
        choices: permissionModes.map((mode) => ({ value: mode, label: mode, hint: modeHints[mode] })),
        current: face.view().settings.permissionMode,
      });
  await face.client.sessions.updateSettings(face.sessionId, { permissionMode });
  face.say(`The mode is now ${permissionMode}.`);
}

export async function setEffort(face: Face, given: string): Promise<void> {
  const effort = given
    ? oneOf(efforts, given)
    : await face.choose({
        title: 'Choose an effort',
        choices: efforts.map((level) => ({ value: level, label: level })),
        current: face.view().settings.effort,
      });
  await face.client.sessions.updateSettings(face.sessionId, { effort });
  face.say(`The effort is now ${effort}.`);
}

export async function setUntil(face: Face, given: string): Promise<void> {
  if (!given) {
    const { until } = face.view().settings;
    const none = 'This Session has no check of its own. Give it one, such as: /until npm test';
    return face.say(until ? describeUntil(until) : none);
  }
  const until = given.toLowerCase() === 'off' ? null : given;
  await face.client.sessions.updateSettings(face.sessionId, { until });
  face.say(until ? describeUntil(until) : 'This Session no longer has a check of its own.');
}

function describeUntil(command: string): string {
  return `Each turn works until this passes: ${command}\n/until off ends that.`;
}

function oneOf<Name extends string>(names: readonly Name[], given: string): Name {
  const found = names.find((name) => name === given.toLowerCase());
  if (found) return found;
  throw new Error(`There is no "${given}". Choose one of ${names.join(', ')}.`);
}

export async function config(face: Face, verb: string): Promise<void> {
  if (!verb) return showConfig(face);
  if (verb.toLowerCase() !== 'reload')
    throw new Error('Use /config, or /config reload. `troupe config set` changes a value.');
  const { issues, restartNeeded } = await face.client.config.reload();
  sayRestart(face, restartNeeded);
  if (issues.length > 0) throw new Error(issues.join('\n'));
  face.say('The config is reloaded.');
}

async function showConfig(face: Face): Promise<void> {
  const { client } = face;
  const projectId = projectOf(face);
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
  for (const [title, rows] of groups) showTable(face, title, rows);

  const rows = modules.map(({ state, path, hooks, commands, error, lastFault }): [string, string] => {
    const offers = [...hooks, ...commands.map((name) => `/${name}`)].join(', ');
    return [
      state,
      [path, error ?? offers, lastFault && `Last fault: ${lastFault}`].filter(Boolean).join('\n'),
    ];
  });
  if (rows.length > 0) showTable(face, 'Extension modules', rows);
  sayRestart(face, restartNeeded);
  face.say(
    "/config reload reads the files again. This Session's own model, mode and effort are set with /model, /mode and /effort.",
  );
}

function sayRestart(face: Face, keys: string[]): void {
  for (const key of keys) face.say(`The new ${key} waits for \`troupe daemon restart\`.`);
}
