import { expect, test } from 'vitest';
import { config } from '../../src/contract/config.ts';
import { keyVariables, listProviders, resolveProvider } from '../../src/providers/catalog.ts';
import { modelInFile } from '../../src/providers/model-in-file.ts';

const configWith = (providers = {}) => config.parse({ providers });
const send = async () => ({ parts: [] });

test('a hosted provider needs no config', () => {
  const hosted = listProviders(configWith(), {}).filter(({ baseUrl }) => baseUrl?.startsWith('https:'));
  expect(hosted).toHaveLength(23);
  expect(new Set(hosted.map(({ apiKeyEnv }) => apiKeyEnv)).size).toBe(23);
  for (const { name } of hosted) expect(resolveProvider(name, configWith(), {}).model).toBeTruthy();
});

test('config overrides only the fields that it names', () => {
  expect(resolveProvider('kimi', configWith({ kimi: { model: 'k' } }), {})).toMatchObject({
    model: 'k',
    apiKeyEnv: 'KIMI_API_KEY',
    replayReasoning: true,
  });
});

test("an embedder's provider takes nothing from the built-in one of its name", () => {
  const provider = resolveProvider('openai', configWith({ openai: { contextWindow: 99 } }), {
    openai: { send },
  });
  expect(provider).toEqual({
    name: 'openai',
    send: expect.any(Function),
    contextWindow: 99,
    replayReasoning: false,
  });
});

test.each([
  ['antropic', /no provider named "antropic".*anthropic, openai.*scripted, half/],
  ['constructor', /no provider named/],
  ['__proto__', /no provider named/],
  ['half', /needs a "baseUrl"/],
  ['empty', /needs a "protocol".* and a "baseUrl"/],
  ['agent', /needs a "command"/],
])('%s is a config error', (name, message) => {
  const settings = configWith({ half: { protocol: 'google' }, empty: {}, agent: { protocol: 'acp' } });
  expect(() => resolveProvider(name, settings, { scripted: { send } })).toThrow(
    expect.objectContaining({
      code: 'invalid_params',
      details: { reason: 'config' },
      message: expect.stringMatching(message),
    }),
  );
});

test('every key variable is known, an overridden one too', () => {
  const variables = keyVariables(configWith({ openai: { apiKeyEnv: 'WORK' } }), {
    own: { send, apiKeyEnv: 'OWN' },
  });
  expect([...variables]).toEqual(expect.arrayContaining(['OPENAI_API_KEY', 'GEMINI_API_KEY', 'WORK', 'OWN']));
});

test.each([
  // The file's name; the Session's provider and model; what is used; whether people are told.
  ['inherit', 'openai', undefined, undefined, false],
  ['small', 'openai', undefined, 'small', false],
  ['meta-llama/Llama-4', 'vllm', 'x', 'meta-llama/Llama-4', false],
  ['Opus[1m]', 'anthropic', undefined, 'claude-opus-5-5', false],
  ['sonnet', 'anthropic', 'claude-sonnet-4-5', 'claude-sonnet-4-5', false],
  ['haiku', 'bedrock', 'eu.anthropic.claude-opus-5', 'eu.anthropic.claude-haiku-5-5', false],
  ['haiku', 'vertex', 'claude-opus-5', 'claude-haiku-5-5', false],
  ['opus', 'openrouter', 'qwen/qwen3', 'anthropic/claude-opus-5.5', false],
  ['haiku', 'vertex', undefined, undefined, true],
  ['sonnet', 'openai', undefined, undefined, true],
  ['sonnet', 'anthropic', 'glm-5', undefined, true],
  ['claude-opus-4-1', 'anthropic', undefined, 'claude-opus-4-1', false],
  ['claude-opus-4-1', 'openai', undefined, undefined, true],
  ['claude-opus-4-1', 'bedrock', undefined, 'global.anthropic.claude-opus-5-5', true],
  ['gpt-5', 'anthropic', undefined, undefined, true],
  ['anthropic/claude-opus-4-1', 'anthropic', undefined, 'claude-opus-4-1', false],
  ['anthropic/claude-opus-4-1', 'openrouter', undefined, 'anthropic/claude-opus-5.5', true],
  ['anthropic/claude-opus-4.1', 'openrouter', 'qwen/qwen3', 'anthropic/claude-opus-4.1', false],
  ['openrouter/qwen/qwen3', 'openrouter', undefined, 'qwen/qwen3', false],
  ['openai/gpt-oss-20b', 'ollama', 'x', 'openai/gpt-oss-20b', false],
  ['openai/gpt-5', 'ollama', 'x', undefined, true],
  ['github-copilot/gpt-5', 'openai', undefined, 'gpt-5', false],
  ['opencode/big-pickle', 'openai', undefined, undefined, true],
  ['deepseek/deepseek-chat', 'openai', undefined, undefined, true],
])("a file's model %s, on %s with %s, is %s", (name, providerName, usual, model, isTold) => {
  const provider = resolveProvider(providerName, configWith({ bedrock: { region: 'eu-west-1' } }), {});
  const place = { provider, model: usual ?? provider.model, isSetUp: () => false, isTrusted: true };
  const found = modelInFile(name, place);
  expect([found.provider, found.model, 'notice' in found]).toEqual([undefined, model, isTold]);
});

test('only a trusted file moves the work to another provider', () => {
  const provider = resolveProvider('openai', configWith(), {});
  const place = { provider, model: 'gpt-5', isSetUp: () => true };
  expect(modelInFile('google/gemini-3', { ...place, isTrusted: true })).toEqual({
    provider: 'google',
    model: 'gemini-3',
  });
  expect(modelInFile('google/gemini-3', { ...place, isTrusted: false })).toEqual({
    notice: expect.stringMatching(/only a trusted Project.*uses gpt-5/),
  });
});
