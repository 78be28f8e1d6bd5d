import type { ProviderConfig } from '../contract/provider.ts';

export interface Alias extends ProviderConfig {
  /** The vendor speaks Anthropic's protocol, but takes its key as a Bearer token. */
  bearer?: boolean;
  /** Whose additions to the chat protocol the vendor follows. */
  dialect?: 'moonshot' | 'dashscope' | 'openrouter';
}

// Other vendors' models reason in the open, and want that reasoning back even where it is not signed.
const chat = { protocol: 'openai-chat', replayReasoning: true } as const;
const messages = { protocol: 'anthropic', replayReasoning: true } as const;

/** The built-in providers. `contextWindow` is that of the default model. */
export const aliases: Record<string, Alias> = {
  anthropic: {
    protocol: 'anthropic',
    baseUrl: 'https://api.anthropic.com',
    apiKeyEnv: 'ANTHROPIC_API_KEY',
    model: 'claude-sonnet-5-5',
    contextWindow: 1_000_000,
  },
  openai: {
    protocol: 'openai-responses',
    baseUrl: 'https://api.openai.com/v1',
    apiKeyEnv: 'OPENAI_API_KEY',
    model: 'gpt-6.1-sol',
    contextWindow: 922_000,
  },
  google: {
    protocol: 'google',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    apiKeyEnv: 'GEMINI_API_KEY',
    model: 'gemini-3.8-flash',
    contextWindow: 1_048_576,
  },
  deepseek: {
    ...messages,
    baseUrl: 'https://api.deepseek.com/anthropic',
    apiKeyEnv: 'DEEPSEEK_API_KEY',
    model: 'deepseek-flash',
    contextWindow: 1_000_000,
  },
  kimi: {
    ...chat,
    dialect: 'moonshot',
    baseUrl: 'https://api.moonshot.cn/v1',
    apiKeyEnv: 'KIMI_API_KEY',
    model: 'kimi-k3',
    contextWindow: 1_000_000,
  },
  'kimi-code': {
    ...messages,
    baseUrl: 'https://api.kimi.com/coding/',
    apiKeyEnv: 'KIMI_CODE_API_KEY',
    model: 'kimi-for-coding',
    contextWindow: 262_144,
  },
  qwen: {
    ...chat,
    dialect: 'dashscope',
    baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
    apiKeyEnv: 'QWEN_API_KEY',
    model: 'qwen3.7-plus',
    contextWindow: 1_000_000,
  },
  'qwen-token-plan': {
    ...messages,
    bearer: true,
    baseUrl: 'https://token-plan.cn-beijing.maas.aliyuncs.com/apps/anthropic',
    apiKeyEnv: 'QWEN_TOKEN_API_KEY',
    model: 'qwen3.7-plus',
    contextWindow: 1_000_000,
  },
  zhipu: {
    ...chat,
    dialect: 'moonshot',
    baseUrl: 'https://open.bigmodel.cn/api/paas/v4',
    apiKeyEnv: 'ZHIPU_API_KEY',
    model: 'glm-5.3',
    contextWindow: 1_000_000,
    images: false,
  },
  'zhipu-coding': {
    ...messages,
    bearer: true,
    baseUrl: 'https://open.bigmodel.cn/api/anthropic',
    apiKeyEnv: 'ZHIPU_CODING_API_KEY',
    model: 'glm-5.3',
    contextWindow: 1_000_000,
    images: false,
  },
  'zai-coding': {
    ...messages,
    bearer: true,
    baseUrl: 'https://api.z.ai/api/anthropic',
    apiKeyEnv: 'ZAI_CODING_API_KEY',
    model: 'glm-5.3',
    contextWindow: 1_000_000,
    images: false,
  },
  'minimax-coding': {
    ...messages,
    baseUrl: 'https://api.minimax.cn/anthropic',
    apiKeyEnv: 'MINIMAX_CODING_API_KEY',
    model: 'MiniMax-M3',
    contextWindow: 500_000,
  },
  mimo: {
    ...messages,
    bearer: true,
    baseUrl: 'https://api.xiaomimimo.com/anthropic',
    apiKeyEnv: 'MIMO_API_KEY',
    model: 'mimo-v2.6-pro',
    contextWindow: 1_048_576,
  },
  'mimo-coding': {
    ...chat,
    dialect: 'moonshot',
    baseUrl: 'https://token-plan-cn.xiaomimimo.com/v1',
    apiKeyEnv: 'MIMO_CODING_API_KEY',
    model: 'mimo-v2.6-pro',
    contextWindow: 1_048_576,
  },
  'ark-coding': {
    ...messages,
    bearer: true,
    baseUrl: 'https://ark.cn-beijing.volces.com/api/coding',
    apiKeyEnv: 'ARK_CODING_API_KEY',
    model: 'ark-code-latest',
    contextWindow: 256_000,
  },
  openrouter: {
    protocol: 'openai-chat',
    dialect: 'openrouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    apiKeyEnv: 'OPENROUTER_API_KEY',
    model: 'anthropic/claude-sonnet-5.5',
    contextWindow: 1_000_000,
  },
  ollama: { protocol: 'openai-chat', baseUrl: 'http://127.0.0.1:11434/v1', contextWindow: 32_768 },
  'llama-cpp': { protocol: 'openai-chat', baseUrl: 'http://127.0.0.1:8080/v1', contextWindow: 32_768 },
  'gemini-cli': { protocol: 'acp', command: 'gemini', args: ['--acp'] },
  // Codex speaks the protocol through an adapter, @agentclientprotocol/codex-acp.
  'codex-cli': { protocol: 'acp', command: 'codex-acp' },
};
