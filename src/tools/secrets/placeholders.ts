// What the model writes may hold the placeholders that it was shown. None may take a secret's place in a file.
import { mayHoldSecrets } from './secret-files.ts';
import { anyPlaceholder, plainPlaceholder, type Secret, textOf } from './strike.ts';

/** A file as it is before a change. */
export interface Destination {
  name: string;
  text: string;
  secrets: readonly Secret[];
}

/** `given`, with the values that this very file holds put back for their placeholders. */
export function withValues(given: string, file: Destination): string {
  const values = new Map<string, string>();
  for (const placeholder of new Set(given.match(anyPlaceholder))) {
    const held = heldAs(placeholder, file).find(({ isFromFile }) => isFromFile);
    if (held && !file.text.includes(placeholder)) values.set(placeholder, held.value);
  }
  return given.replace(anyPlaceholder, (placeholder) => values.get(placeholder) ?? placeholder);
}

/** Throws if `text` still has a placeholder that stands for a secret. With `isWhole`, it replaces all the file. */
export function requireNoPlaceholder(text: string, file: Destination, isWhole: boolean): void {
  for (const placeholder of new Set(text.match(anyPlaceholder))) {
    const isOwnText = file.text.includes(placeholder);
    const held = heldAs(placeholder, file);
    if (isWhole ? held.some(({ value }) => !text.includes(value)) : held.length > 0 && !isOwnText) {
      throw new Error(
        `${placeholder} stands for a secret in ${file.name} that you were not shown, and that this would lose. Nothing was written. Edit only the text before or after it.`,
      );
    }
    if (!isOwnText && (mayHoldSecrets(file.name) || isInUse(placeholder, file.secrets))) {
      throw new Error(
        `${placeholder} stands for a secret that you were not shown, and is not its value. Nothing was written. Have the program read it from its variable, copy its line with a command (grep '^NAME=' .env >> other), or ask the user to fill it in.`,
      );
    }
  }
}

/** Throws for a command, or an MCP tool's input, that would pass a placeholder on as if it were the value. */
export function requireNoneInCall(text: string, secrets: readonly Secret[]): void {
  const placeholders = text.match(anyPlaceholder) ?? [];
  const writesSecrets = (): boolean =>
    [...text.matchAll(/(?:>|\btee(?: -a)?) *["']?([^\s"';|&<>]+)/g)].some(([, to = '']) =>
      mayHoldSecrets(to),
    );
  const found = placeholders.find((it) => isInUse(it, secrets)) ?? (writesSecrets() && placeholders[0]);
  if (!found) return;
  throw new Error(
    `Not run: ${found} stands for a secret that you were not shown, and is not its value. Change its file with your tool for editing, which keeps the value, or have the command load it (set -a; . ./.env) and use the variable.`,
  );
}

function heldAs(placeholder: string, { text, secrets }: Destination): Secret[] {
  if (!secrets.some((secret) => secret.placeholder === placeholder)) return [];
  const held = secrets.filter((secret) => text.includes(textOf(secret)));
  // A value that is known in two ways is shown with the first one's placeholder.
  return held.filter(
    (secret) =>
      secret.placeholder === placeholder &&
      held.find((it) => textOf(it) === textOf(secret))?.placeholder === placeholder,
  );
}

/** The plain one is also a word that programs and documents use. */
function isInUse(placeholder: string, secrets: readonly Secret[]): boolean {
  return placeholder !== plainPlaceholder && secrets.some((secret) => secret.placeholder === placeholder);
}
