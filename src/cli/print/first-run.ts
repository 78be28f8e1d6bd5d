import type { ProductClient } from '../../client/node.ts';
import { note, safeLine } from '../output.ts';
import { askSecret, askText, choose } from '../prompts.ts';
import { type KnownProvider, providerChoices } from '../providers.ts';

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
  const { path } = await client.config.patch({
    provider: provider.name,
    ...(!provider.model && { model: model ?? (await askText(`Which of ${provider.name}'s models?`)) }),
  });
  note(`\nSaved in ${safeLine(path)}\n`);
}
