// The effects, changes of context and guards that a Run's chart names.
import { assertEvent, assign, setup } from 'xstate';
import type { Prompt } from '../contract/interaction.ts';
import { limits } from '../contract/limits.ts';
import type { RunContext, RunError } from '../contract/run.ts';
import { action, type NextWork, work } from './effects.ts';
import { afterMove, canCompact, finalError, nextMove, overflowOf } from './retry.ts';
import { outOfIterations } from './run-errors.ts';
import {
  attemptOf,
  type CutReply,
  canMend,
  checkEndOf,
  isLoop,
  isSpent,
  outputFaultOf,
  type Repeat,
  type RunMachineEvent,
  repeatOf,
  toolsLeft,
} from './run-events.ts';

export type RunInput = Pick<RunContext, 'runId' | 'sessionId' | 'kind' | 'owner' | 'startedAt'> &
  Partial<Pick<RunContext, 'pendingTools' | 'continues' | 'until' | 'hasOutputSchema'>>;

/** The bookkeeping of a request that has yet to fail. */
export const noFailures = { failures: 0, outage: undefined };
const afterReply = { ...noFailures, compactions: 0, overflow: undefined };

export const runSetup = setup({
  types: {
    context: {} as RunContext,
    input: {} as RunInput,
    events: {} as RunMachineEvent,
    tags: {} as 'active' | 'ended',
  },
  actors: {
    prepare: work(),
    request: work<NextWork>(),
    compact: work(),
    askHooks: work(),
    /** Sends `work.ended` once every request and tool has confirmed its end. */
    awaitWork: work(),
  },
  actions: {
    startTools: action<string[]>(),
    startWorkflow: action(),
    ask: action<Prompt>(),
    abandonInteractions: action(),
    skipTools: action(),
    stopTools: action(),
    noteFallback: action<string>(),
    askToGoOn: action<CutReply>(),
    askAgain: action(),
    noteSilence: action(),
    startCheck: action(),
    askToMend: action(),
    passOnObjection: action<string>(),
    askForOutput: action<string | undefined>(),
    warnOfLoop: action<Repeat | undefined>(),
    askAboutLoop: action(),
    passOnAdvice: action<string | undefined>(),
    /** Text that streamed without a finish stays for people, unless another attempt takes its place. */
    keepDrafts: action(),
    discardDrafts: action(),
    countCompaction: assign({ compactions: ({ context }) => context.compactions + 1 }),
    noteOverflow: assign({
      overflow: ({ context, event }) => context.overflow ?? overflowOf(attemptOf(event)),
    }),
    followChoice: assign(({ event }) =>
      'rechosen' in event && event.rechosen ? { route: 0, ...noFailures } : {},
    ),
    makeMove: assign(({ context, event }, again: string) => afterMove(context, attemptOf(event), again)),
    forgetRepeat: assign({ repeat: undefined }),
    forgetRetry: assign({ retry: undefined }),
    giveUp: assign({ error: ({ context, event }) => finalError(context, attemptOf(event)) }),
    countReply: assign(({ context, event }) => {
      assertEvent(event, 'request.replied');
      const iterations = context.iterations + 1;
      return { ...afterReply, iterations, shortReplies: undefined, pendingTools: event.tools };
    }),
    countShortReply: assign(({ context }) => ({
      ...afterReply,
      shortReplies: (context.shortReplies ?? 0) + 1,
    })),
    strikeTool: assign({ pendingTools: ({ context, event }) => toolsLeft(context, event) }),
    listChecks: assign({ checks: ({ event }) => ('checks' in event ? event.checks : undefined) }),
    strikeCheck: assign({ checks: ({ context }) => context.checks?.slice(1) }),
    countFailedCheck: assign({ failedChecks: ({ context }) => (context.failedChecks ?? 0) + 1 }),
    countInvalidOutput: assign(({ context }) => ({
      invalidOutputs: (context.invalidOutputs ?? 0) + 1,
      shortReplies: undefined,
    })),
    forgetInvalidOutputs: assign({ invalidOutputs: undefined }),
    dropResult: assign({ result: undefined }),
    countSentBack: assign({ sentBack: ({ context }) => (context.sentBack ?? 0) + 1 }),
    /** Only a Run that completes has a result, and `check.ended` or `hooks.answered` brings it back. */
    leaveChecks: assign({ checks: undefined, result: undefined, shortReplies: undefined }),
    keepResult: assign({ result: ({ event }) => ('result' in event ? event.result : undefined) }),
    keepError: assign({ error: ({ event }) => ('error' in event ? event.error : undefined) }),
    setError: assign({ error: (_, error: RunError) => error }),
    reportIterations: assign({ error: ({ context }) => outOfIterations(context) }),
  },
  guards: {
    kind: ({ context }, kind: RunContext['kind']) => context.kind === kind,
    shouldCompact: ({ context, event }) =>
      event.type === 'context.prepared' && event.underPressure && context.compactions === 0,
    callsTools: ({ event }) => 'tools' in event && event.tools.length > 0,
    steered: ({ event }) => 'steered' in event && event.steered,
    canCompact: ({ context, event }) => canCompact(context, attemptOf(event)),
    canRetry: ({ context, event }) => nextMove(context, attemptOf(event))?.type === 'retry',
    canFallBack: ({ context, event }) => nextMove(context, attemptOf(event))?.type === 'fallBack',
    canAwaitReset: ({ context, event }) => nextMove(context, attemptOf(event))?.type === 'awaitReset',
    canGoOn: ({ context }) => (context.shortReplies ?? 0) < limits.cutReplies,
    canAskAgain: ({ context }) => (context.shortReplies ?? 0) < limits.emptyReplies,
    hasWorked: ({ context, event }) =>
      context.iterations > 0 || ('result' in event && !!event.result?.entryId),
    invalidOutput: ({ event }) => outputFaultOf(event) !== undefined,
    invalidTooOften: ({ context, event }) =>
      outputFaultOf(event) !== undefined && (context.invalidOutputs ?? 0) >= limits.outputRounds,
    invalidAtLastIteration: ({ context, event }) =>
      outputFaultOf(event) !== undefined && isSpent(context, event),
    hasChecks: ({ event }) => 'checks' in event && !!event.checks?.length,
    hasStopHooks: ({ event }) => 'hasStopHooks' in event && !!event.hasStopHooks,
    noObjection: ({ event }) => event.type === 'hooks.answered' && !event.objection,
    sentBackTooOften: ({ context }) => (context.sentBack ?? 0) >= limits.stopHookRounds,
    passed: ({ event }) => checkEndOf(event).verdict === 'passed',
    moreChecks: ({ context, event }) =>
      checkEndOf(event).verdict === 'passed' && (context.checks?.length ?? 0) > 1,
    cannotMend: ({ context, event }) => !canMend(context, checkEndOf(event)),
    repeats: ({ event }) => repeatOf(event)?.times === limits.loopWarning,
    loops: ({ event }) => isLoop(event),
    loopsUnattended: ({ event }) => isLoop(event) && 'unattended' in event && event.unattended === true,
    wasCompacting: ({ context }) => context.retry?.compacting === true,
    bringsResult: ({ event }) => 'result' in event && event.result !== undefined,
    bringsUnconfirmed: ({ event }) => 'error' in event && event.error?.kind === 'unconfirmed',
    unconfirmed: ({ event }) => 'confirmed' in event && !event.confirmed,
    moreTools: ({ context, event }) => toolsLeft(context, event).length > 0,
    outOfIterations: ({ context, event }) => isSpent(context, event),
    inFlight: ({ event }) => 'inFlight' in event && event.inFlight,
    onlyWaiting: ({ event }) => 'waiting' in event && event.waiting && !event.inFlight,
    leftUnconfirmed: ({ context }) => context.error?.kind === 'unconfirmed',
    hasError: ({ context }) => context.error !== undefined,
  },
  delays: {
    retryWait: ({ context }) => context.retry?.waitMs ?? 0,
    stopDeadline: limits.stopConfirmMs,
  },
});
