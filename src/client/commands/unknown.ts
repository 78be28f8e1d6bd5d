// A slip in a command's name would go to the model as a message, at a cost.
import leven from 'leven';
import { hasCode, TroupeError } from '../../contract/errors.ts';
import { oneLine } from '../../contract/text.ts';
import { readCallables, type SlashLine } from '../callable.ts';
import type { ProductClient } from '../product-client.ts';
import type { Face } from './face.ts';
import { builtInsOf } from './table.ts';

/** For a line that is no built-in command: throws unless it calls a skill or a prompt, or is no word, as `/*` is not. */
export async function refuseUnknown(
  client: ProductClient,
  projectId: string,
  { name, args, isBuiltIn }: SlashLine,
  kind: Face['kind'] | 'shell',
): Promise<void> {
  if (!/^[\p{L}?]/u.test(name)) return;
  // The Host also knows names that no list shows. Any other error of its is met again when the line is sent.
  const isUnknown =
    isBuiltIn ||
    (await client.commands.readPrompt({ projectId, name, args }).then(
      () => false,
      (error) => hasCode(error, 'not_found') && Object(error).details?.name === name,
    ));
  if (!isUnknown) return;
  const own = await readCallables(client, projectId);
  const near = nearest(
    name,
    [...(kind === 'shell' ? [] : builtInsOf(kind, own)), ...own].map((it) => it.name),
  );
  const list = kind === 'shell' ? '' : ' /help lists the commands.';
  const advice = near.length > 0 ? ` Did you mean ${near.map((it) => `/${it}`).join(' or ')}?` : list;
  throw new TroupeError(
    'invalid_params',
    `There is no /${oneLine(name, 60)}.${advice} To send it as text, put a space before it.`,
  );
}

function nearest(typed: string, names: string[]): string[] {
  const word = typed.toLowerCase();
  const most = word.length > 3 ? 2 : 1;
  const editsTo = (name: string): number => (word.length > 2 && name.includes(word) ? 1 : leven(word, name));
  return names
    .map((name) => ({ name, edits: editsTo(name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= (name[0] === word[0] ? most : 1))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3)
    .map(({ name }) => name);
}
