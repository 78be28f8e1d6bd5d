export type { Agent, AgentOutput, AgentTurn, NamedAgent } from './agent.ts';
export type { Binding, CredentialRequest, ExecutionKind, HostToolInvocation } from './authorization.ts';
export type { ChangedFile, RestoreReport, SessionChanges } from './changes.ts';
export type { Attachment, Image } from './common.ts';
export { type ConfigInput as Config, config as configSchema } from './config.ts';
export { type ErrorCode, TroupeError } from './errors.ts';
export {
  type DurableEvent,
  type SessionEvent,
  sessionEvent as sessionEventSchema,
  type TransientEvent,
} from './events.ts';
export type { ExitReceipt } from './exit.ts';
export type { Inbox, InboxEntry } from './inbox.ts';
export type { Delivery, InputReceipt, InputSummary } from './input.ts';
export type { Grant, GrantSuggestion, Interaction, InteractionResponse, Question } from './interaction.ts';
export type { Item, TextPage } from './item.ts';
export type { Lesson, LessonState, LessonSummary } from './lesson.ts';
export type { Link } from './link.ts';
export type { HistoryBoundary } from './methods/history.ts';
export type { ClientInfo } from './methods/host.ts';
export type { Transition } from './methods/inspection.ts';
export type { McpServerInfo, McpStatus, McpTool } from './methods/mcp.ts';
export type { Note, Proposal } from './methods/memory.ts';
export { type MethodName, methods, type Params, type Result } from './methods/table.ts';
export type { CommandSummary, FileIssue, SkillSummary } from './prompt.ts';
export type { Receipt, ReceiptCommand, ReceiptFile } from './receipt.ts';
export { reduceView } from './reducer.ts';
export type { Registration } from './registration.ts';
export type { Run, RunError, RunPhase, RunSummary } from './run.ts';
export type { Project, Session, Worktree } from './session.ts';
export type { Effort, PermissionMode, Settings, SettingsOverrides, SettingsPatch } from './settings.ts';
export type { CacheMiss, RequestRecord, Statistics, TokenUse, ToolRecord, Usage } from './statistics.ts';
export { type Activity, type View, view as viewSchema } from './view.ts';
export { protocolVersion } from './wire.ts';
export type { Workflow, WorkflowDefinition, WorkflowStep, WorkflowSummary } from './workflow.ts';
export type { MergeReport, WorktreeStatus } from './worktree.ts';
