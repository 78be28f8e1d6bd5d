import type { ProductClient } from '../../client/node.ts';
import { wholeAddress } from '../../client/whole-address.ts';
import type { KnownProvider } from '../../client/wording.ts';
import type { Params } from '../../contract/methods/table.ts';
import { note, safeLine } from '../output.ts';
import { askOrUsual, askSecret, askText, choose } from '../prompts.ts';
import { providerChoices } from '../providers.ts';

/** Asks which provider to use, and saves the choice last, so that backing out leaves none half made. */
export async function chooseProvider(
  client: ProductClient,
  known: KnownProvider[],
  model?: string,
): Promise<void> {
  const provider = await choose('Which provider should Troupe use?', providerChoices(known));
  if (provider.keySource === 'missing') {
    const key = await askSecret(`Your ${provider.name} key (or press Ctrl-C, and set ${provider.apiKeyEnv})`);
    await client.auth.login({ provider: provider.name, key });
  }
  const setUp = { provider: provider.name, baseUrl: await askAddress(provider) };
  const chosen = !provider.model && { model: model ?? (await askModel(client, setUp)) };
  if (setUp.baseUrl) await client.catalog.save(setUp);
  const { path } = await client.config.patch({ provider: provider.name, ...chosen });
  note(`\nSaved in ${safeLine(path)}\n`);
}

/** Only of a local server that the config does not name yet. */
async function askAddress({ name, group, inUse, baseUrl }: KnownProvider): Promise<string | undefined> {
  if (group !== 'local' || inUse || !baseUrl) return undefined;
  return askOrUsual(`The address of your ${name} server`, baseUrl, wholeAddress);
}

async function askModel({ catalog }: ProductClient, setUp: Params<'catalog.try'>): Promise<string> {
  const question = `Which of ${setUp.provider}'s models?`;
  // `catalog.models` would not ask it, since it is not saved as chosen yet.
  const { models, error } = await catalog.try(setUp);
  if (models.length > 1)
    return choose(
      question,
      models.map(({ id }) => ({ value: id, label: id })),
    );
  if (models[0]) return models[0].id;
  if (error) note(safeLine(`Its list of models is missing. ${error}`));
  return askText(question);
}
