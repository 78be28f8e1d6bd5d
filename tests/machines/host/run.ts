import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { limits } from '../../../src/contract/limits.ts';
import { runMachine } from '../../../src/machines/index.ts';
import { allowOnce, reject } from '../../support/host.ts';
import { follows, type Play } from './play.ts';
import { askTool, calls, eventually, holdTool, lentTool, says } from './stage.ts';

const atRest =
  'With nothing in flight a Stop ends in the commit that begins it, so no Host is lost in between.';

const outlivesKill = 'It takes a command that outlives SIGKILL.';

const ofWorkflow = 'It takes the Runs of its steps, so host/workflows.test.ts causes it.';

export const run: Play = {
  machine: runMachine,
  canCause(snapshot, event) {
    const state = snapshot.value.running ?? snapshot.value;
    const { kind, error, iterations, overflow } = snapshot.context;
    if (kind === 'workflow') return false;
    switch (event.type) {
      // Preparing waits for nothing that a test can hold.
      case 'stop.requested':
        return state !== 'preparing';
      case 'owner.lost':
        if (['backingOff', 'awaitingReset', 'askingHooks'].includes(state))
          return !event.inFlight && !event.waiting;
        if (state === 'waiting' || state === 'looping') return !event.inFlight;
        // A check is held at its permission, so it is in flight only in actors/until.test.ts.
        if (state === 'checking') return event.waiting;
        return state === 'usingTools' || (state !== 'preparing' && event.inFlight && !error);
      // Under mere pressure, a summary that can't be had is no failure of the Run.
      case 'request.failed': {
        const isLasting = !event.failure.retryable && event.failure.kind !== 'context_overflow';
        return !(isLasting && state === 'compacting' && kind === 'inputs' && !overflow);
      }
      case 'step.failed':
        return state === 'preparing' || state === 'requesting';
      case 'check.ended':
        return event.confirmed;
      case 'tool.ended':
        return state === 'stopping' ? kind === 'tool' && !error : event.confirmed;
      case 'agent.ended':
        return false;
      case 'trust.needed':
        return iterations === 0;
      default:
        return true;
    }
  },
  cannotBeCaused: {
    'running.checking: check.ended [unconfirmed] → stopping': outlivesKill,
    'stopping: check.ended [unconfirmed]': outlivesKill,
    'running.usingTools: tool.ended [unconfirmed] → stopping':
      'It takes a command that outlives SIGKILL. A lent tool that is cut off has lost its lease, which stops the Run first.',
    'stopping: agent.ended [unconfirmed]': 'It takes a second Run, so host/agents.test.ts causes it.',
    'running.conducting: workflow.ended [bringsResult] → completed': ofWorkflow,
    'running.conducting: workflow.ended → stopping': ofWorkflow,
    'running.conducting: owner.lost [onlyWaiting]': ofWorkflow,
    'stopping: workflow.ended [bringsUnconfirmed]': ofWorkflow,
    'stopping: owner.lost [leftUnconfirmed] → unknown': atRest,
    'stopping: owner.lost → interrupted': atRest,
  },
  movesOn: ({ state, event }, from) =>
    state === 'running.preparing' ||
    event.type === 'steer.queued' ||
    (state === 'stopping' &&
      (event.confirmed === false ||
        ['backingOff', 'awaitingReset', 'waiting', 'looping', 'checking', 'askingHooks'].includes(
          from.value.running,
        ))),
  facts: (
    {
      kind,
      iterations,
      failures,
      route,
      compactions,
      shortReplies,
      pendingTools,
      retry,
      error,
      result,
      until,
      checks,
      failedChecks,
      sentBack,
      invalidOutputs,
      repeat,
    },
    value,
  ) => ({
    counters: [kind, iterations, failures, route, compactions, shortReplies, pendingTools.flat().length],
    checks: [until, checks, failedChecks, sentBack, invalidOutputs],
    repeats: repeat?.times,
    waitMs: retry?.waitMs,
    error: error?.kind,
    // While it is checked, a Run's events leave out what the model said.
    hasResult: !checks && value.running !== 'askingHooks' && result !== undefined,
  }),

  async begin(stage, { start: kind, events, steps }) {
    const { client, sessionId, model, tool, clock } = stage;
    const has = (test: (event) => unknown) => events.some(test);
    const isCutOff = has(({ confirmed }) => confirmed === false);
    const isLostIdle = has(({ inFlight }) => inFlight === false);
    // A Run that waits does not outlive its Host if it is bound to a lease.
    const isBound =
      isCutOff ||
      has((it) => (it.type === 'stop.requested' && it.error) || (it.inFlight === false && !it.waiting));
    const lender = await stage.lender();
    const owner = isBound ? lender : client;
    const call = isCutOff ? lentTool : isLostIdle && kind !== 'loop' ? askTool : holdTool;

    if (steps.some(({ state }) => state === 'running.compacting')) {
      for (let turn = 0; turn < 3; turn++) {
        const runId = await stage.work();
        await model.end(says('Something to sum up. '.repeat(700)));
        await client.runs.await(runId);
      }
    }
    if (has(({ underPressure }) => underPressure)) await stage.set({ compactionThreshold: 0.1 });
    if (has(({ type }) => type === 'trust.needed')) {
      mkdirSync(join(stage.workDir, '.troupe'));
      writeFileSync(join(stage.workDir, '.troupe/config.json'), '{ "effort": "low" }');
    }
    if (has(({ type }) => type === 'step.failed')) {
      await stage.set({ provider: events.length === 1 ? 'modelless' : 'keyless' });
    }

    // Each check waits for its permission, which is where a path decides how it ends.
    if (kind === 'until' || kind === 'command') await stage.set({ permissionMode: 'ask' });
    if (kind === 'command') {
      mkdirSync(join(stage.workDir, '.troupe/commands'), { recursive: true });
      const text = has(({ type }) => type === 'inserts.needed') ? '!`./lint`' : 'Work.';
      writeFileSync(join(stage.workDir, '.troupe/commands/work.md'), text);
    }

    // The hook waits for a script, which is where a path decides how it ends.
    const [begun, verdict] = [join(stage.workDir, 'begun'), join(stage.workDir, 'verdict')];
    const command =
      'touch begun; until test -e verdict; do sleep 0.01; done; rm begun; mv verdict last; . ./last';
    if (kind === 'hooked') await client.config.patch({ hooks: { Stop: [{ hooks: [{ command }] }] } });

    const earlier = new Set(stage.view().runs.map(({ runId }) => runId));
    const unattended = has((it) => it.unattended);
    if (['inputs', 'loop', 'hooked'].includes(kind)) await stage.submit('Work.', { unattended }, owner);
    else if (kind === 'command') await stage.submit('/work');
    else if (kind === 'until') await stage.submit('Work.', { until: './lint' }, owner);
    else if (kind === 'output') await stage.submit('Work.', { outputSchema: { type: 'integer' } }, owner);
    else if (kind === 'tool') await owner.runs.startTool({ sessionId, inputId: 'task', ...call });
    else owner.sessions.compact(sessionId).catch(() => {});
    const { runId } = await stage.until(({ runs }) => runs.find(({ runId }) => !earlier.has(runId)));
    const added = events.find(({ type }) => type === 'until.added')?.commands[0];
    const steer = () => stage.submit('Turn left.', { delivery: 'steer', targetRunId: runId, until: added });
    const answer = async (response) =>
      client.interactions.respond((await stage.pending()).requestId, response);
    /** Waits until the work of a state is under way. */
    const underWay = ({ value }) => {
      if (value.running === 'usingTools') return call === askTool ? stage.pending() : tool.begun();
      if (value.running === 'askingHooks') return eventually(() => expect(existsSync(begun)).toBe(true));
      if (['checking', 'looping'].includes(value.running)) return stage.pending();
      return ['requesting', 'compacting'].includes(value.running) && model.begun();
    };

    return {
      remote: await client.actors.run(runId),
      log: () => stage.timeline(runId),
      causes: {
        'context.prepared': follows,
        'trust.needed': follows,
        'inserts.needed': follows,
        'until.added': follows,
        'step.failed': follows,
        async 'check.ended'({ command, verdict, steered, maxIterations }, { from }) {
          await stage.set({ maxIterations });
          const script = `exit ${verdict === 'passed' ? 0 : 1}`;
          writeFileSync(join(stage.workDir, command), script, { mode: 0o755 });
          await underWay(from);
          await (steered ? steer() : answer(verdict === 'refused' ? reject : allowOnce));
        },
        async 'hooks.answered'({ objection, steered, maxIterations }, { from }) {
          await underWay(from);
          await stage.set({ maxIterations });
          if (steered) await steer();
          writeFileSync(`${verdict}.new`, objection ? `echo '${objection}' >&2; exit 2` : '');
          renameSync(`${verdict}.new`, verdict);
        },
        'loop.allowed': () => answer({ kind: 'question', answers: ['Let it go on'] }),
        'loop.refused': () => answer({ kind: 'cancel' }),
        'trust.settled': () => answer(allowOnce),
        async 'request.replied'({ tools, steered, outputFault, maxIterations }) {
          if (outputFault) await stage.set({ maxIterations });
          if (kind === 'output') return model.end(says(outputFault ? 'Two.' : '2'));
          if (steered) await steer();
          await model.end(tools.length > 0 ? calls(...tools.map(() => call)) : undefined);
        },
        'request.cut': ({ error }) => model.end({ failure: { ...error, retryable: false } }),
        'request.empty': () => model.end({ parts: [] }),
        async 'request.failed'({ failure, maxAttempts, fallbacks }) {
          await client.config.patch({
            retry: { maxAttempts },
            fallbackProviders: fallbacks ? ['spare'] : [],
          });
          await model.end({ failure });
        },
        'after retryWait': (_, { from }) => clock.advance(from.context.retry.waitMs),
        'compaction.ended': ({ result }) => model.end(says(result.text)),
        async 'tool.ended'({ confirmed, maxIterations }) {
          await stage.set({ maxIterations });
          if (kind === 'command') await answer(allowOnce);
          else await (confirmed ? tool.end() : lender.disconnect());
        },
        'steer.queued': async () => expect(await steer()).toMatchObject({ state: 'queued' }),
        async 'stop.requested'({ error }, { from }) {
          await underWay(from);
          await (error ? lender.revoke() : client.runs.stop(runId));
        },
        'work.ended': () => [model.endAll(), tool.endAll()],
        'after stopDeadline': () => clock.advance(limits.stopConfirmMs),
        async 'owner.lost'(_, { from }) {
          await underWay(from);
          await stage.loseHost();
        },
      },
    };
  },
};
