export type { RunSnapshot } from '../client/index.ts';
export { describeReceipt } from '../client/receipt.ts';
export type { PermissionHandler, QuestionHandler } from '../coding/answers.ts';
export { TroupeError } from '../contract/errors.ts';
export type { Receipt } from '../contract/receipt.ts';
export type { Run } from '../contract/run.ts';
export type { CustomTool } from '../host/options.ts';
export { type AgentOptions, createAgent, type LocalAgent, type PromptOptions } from './agent.ts';
