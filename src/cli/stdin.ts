import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { note } from './output.ts';

const silenceNoticedMs = 3000;

/** All that is piped in. A terminal pipes nothing. */
export async function readStdin(): Promise<string> {
  if (process.stdin.isTTY) return '';
  // A parent that leaves our stdin open and never writes would look like a hang.
  const silence = setTimeout(
    () => note('Waiting for piped input. If there is none, add </dev/null to the command.'),
    silenceNoticedMs,
  );
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      clearTimeout(silence);
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > limits.inputTextBytes) throw tooLarge();
    }
  } finally {
    clearTimeout(silence);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function tooLarge(): TroupeError {
  const limit = `${limits.inputTextBytes / 2 ** 20} MiB`;
  return new TroupeError(
    'too_large',
    `The piped input is over ${limit}. Name the file in the prompt instead.`,
  );
}
