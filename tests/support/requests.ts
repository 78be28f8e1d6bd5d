import { expect, onTestFinished } from 'vitest';
import type { ModelRequest } from '../../src/testing/index.ts';
import { startMockModel } from './mock-model.ts';

/** What people said in a request to the scripted model, and what its tools answered. */
export const saidIn = ({ messages }: ModelRequest) =>
  messages.flatMap((message) => (message.role === 'user' ? [message.text] : []));
export const resultsIn = ({ messages }: ModelRequest) =>
  messages.flatMap((message) => (message.role === 'tool' ? [message] : []));

/** A tool call, and a reply that is nothing but calls. */
export const call = (name: string, input: unknown = {}) => ({ name, input });
export const calling = (...tools: ReturnType<typeof call>[]) => ({ tools });

/** Matches a `TroupeError`. */
export const refusal = (code: string, words: RegExp | string = '') => ({
  code,
  message: typeof words === 'string' ? expect.stringContaining(words) : expect.stringMatching(words),
});

/** Matches the refusal of what is past a limit. */
export const past = (code: string, limit: string) => ({ ...refusal(code, limit), details: { limit } });

/** An HTTP model that closes with its test, and its entry for `providers` in a config. */
export async function openMock(more: object = {}) {
  const mock = await startMockModel();
  onTestFinished(() => mock.close());
  return {
    ...mock,
    provider: { protocol: 'openai-chat' as const, baseUrl: mock.url, model: 'mock', ...more },
  };
}

/** One pixel. */
export const png = {
  mediaType: 'image/png',
  data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
};

/** The same, padded to `size` bytes with `fill`. */
export const pngOf = (size: number, fill = 0) => ({
  ...png,
  data: Buffer.concat([Buffer.from(png.data, 'base64'), Buffer.alloc(size, fill)], size).toString('base64'),
});
