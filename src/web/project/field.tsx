import type { ComponentProps, ReactNode } from 'react';
import { split } from 'shlex';
import { pairs } from '../../client/typed-config.ts';

type FieldProps = Pick<ComponentProps<'input'>, 'name' | 'required' | 'placeholder' | 'defaultValue'> & {
  label: string;
  hint?: ReactNode;
  /** Makes it a field of several lines. */
  rows?: number;
};

export function Field({ label, hint, ...field }: FieldProps): ReactNode {
  const Control = field.rows ? 'textarea' : 'input';
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: `Control` is one.
    <label>
      {label}
      <Control autoComplete="off" autoCapitalize="off" spellCheck={false} {...field} />
      {hint && <small className="muted">{hint}</small>}
    </label>
  );
}

/** A command line's words, quoted as in a shell. Nothing in it is expanded. */
export function launchOf(line: string): { command: string; args: string[] } {
  const [command, ...args] = wordsOf(line);
  if (!command) throw new Error('Give a command.');
  return { command, args };
}

function wordsOf(line: string): string[] {
  try {
    return split(line);
  } catch (cause) {
    throw new Error('The command has a quote that is never closed, or ends in a backslash.', { cause });
  }
}

/** Variables or headers, one on each line. */
export function pairsOf(text: string, separator: '=' | ':'): Record<string, string> | undefined {
  const lines = text.split('\n').filter((line) => line.trim());
  const form = separator === '=' ? 'NAME=value' : 'Name: value';
  return lines.length > 0 ? pairs(lines, separator, `${form}, one on each line`) : undefined;
}
