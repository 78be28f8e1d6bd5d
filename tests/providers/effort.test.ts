import { expect, test } from 'vitest';
import { protocols, wire } from './support.ts';

/** The fields of a request that say how to think. */
async function asked(settings, model, effort) {
  const { body } = await wire(settings, { model, effort });
  const fields = Object.entries({ ...body, ...body.generationConfig });
  return Object.fromEntries(fields.filter(([name]) => /think|reason|output_config/.test(name)));
}

const adaptive = { type: 'adaptive', display: 'summarized' };
const bound = { ...adaptive, block_binding: { prefix_mismatch_behavior: 'drop_block' } };
const budget = (budget_tokens) => ({ thinking: { type: 'enabled', budget_tokens } });
const gemini = (config) => ({ thinkingConfig: { includeThoughts: true, ...config } });

test.each(protocols)('%s: auto says nothing to an unknown model', async (protocol) => {
  expect(await asked({ protocol }, 'm', 'auto')).toEqual({});
});

test.each([
  ['anthropic', 'claude-sonnet-5-5', 'auto', { thinking: bound }],
  ['anthropic', 'claude-sonnet-5-5', 'off', { thinking: bound, output_config: { effort: 'low' } }],
  ['anthropic', 'claude-opus-4-6', 'auto', {}],
  ['anthropic', 'claude-opus-4-6', 'max', { thinking: adaptive, output_config: { effort: 'max' } }],
  ['anthropic', 'claude-opus-5', 'off', { thinking: { type: 'disabled' } }],
  ['anthropic', 'claude-sonnet-4-20250514', 'medium', budget(8192)],
  ['anthropic', 'claude-3-5-haiku-latest', 'high', {}],
  ['deepseek', 'deepseek-flash', 'off', { thinking: { type: 'disabled' } }],
  ['zai-coding', 'glm-5.3', 'off', budget(1024)],
  ['openai', 'gpt-6.1-sol', 'auto', {}],
  ['openai', 'gpt-6.1-sol', 'off', { reasoning: { effort: 'low', summary: 'auto' } }],
  ['openai', 'gpt-5.5', 'off', { reasoning: { effort: 'none' } }],
  ['openai', 'gpt-5.5', 'max', { reasoning: { effort: 'xhigh', summary: 'auto' } }],
  ['openai', 'gpt-5', 'off', { reasoning: { effort: 'minimal', summary: 'auto' } }],
  ['openai', 'gpt-4.1', 'high', {}],
  ['openai', 'local-model', 'high', { reasoning: { effort: 'high', summary: 'auto' } }],
  ['google', 'gemini-3.8-flash', 'auto', gemini()],
  ['google', 'gemini-3-pro-preview', 'medium', gemini({ thinkingLevel: 'high' })],
  ['google', 'gemini-2.5-pro', 'off', gemini({ thinkingBudget: 128 })],
  ['google', 'gemini-2.5-flash', 'off', gemini({ thinkingBudget: 0, includeThoughts: false })],
  ['google', 'gemini-2.0-flash', 'high', {}],
  ['ollama', 'qwen3', 'off', { reasoning_effort: 'none' }],
  ['ollama', 'gpt-oss:20b', 'max', { reasoning_effort: 'high' }],
  ['kimi', 'kimi-k3', 'medium', { reasoning_effort: 'high' }],
  ['mimo-coding', 'mimo-v2.6-pro', 'off', { thinking: { type: 'disabled' } }],
  ['qwen', 'qwen3.7-plus', 'low', { enable_thinking: true }],
])('%s, %s, %s', async (name, model, effort, fields) => {
  expect(await asked({ name }, model, effort)).toEqual(fields);
});
