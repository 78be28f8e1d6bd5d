import { limits } from '../../src/contract/limits.ts';
import { hasEnded } from '../../src/contract/run.ts';
import type { Invariant } from './facts.ts';

/** Judged by the entries, which are written apart from what receipts are made of. No reply here undoes an edit. */
export const ofReceipts: Record<string, Invariant> = {
  *'Every ended Run has a receipt that agrees with its records'({ stored }) {
    for (const { run } of stored.runs) {
      const { runId, phase, receipt } = run;
      if (hasEnded(run) !== (receipt !== undefined)) yield `a ${phase} Run has ${JSON.stringify(receipt)}`;
      if (!receipt) continue;
      const calls = stored.entries
        .flatMap((it) => (it.type === 'tool' && it.runId === runId ? it : []))
        .sort((a, b) => a.depth - b.depth);
      const listed = receipt.files.map(({ path }) => path);
      const recorded = stored.file_changes.filter((it) =>
        [it.runId, ...(it.parentRunIds ?? [])].includes(runId),
      );
      for (const path of listed)
        if (!recorded.some((it) => it.path === path)) yield `${path} is listed, and no change is recorded`;
      for (const { tool } of calls) {
        for (const { path } of tool.files ?? [])
          if (!listed.includes(path)) yield `${tool.name} changed ${path}, which is not listed`;
        if (tool.status === 'unknown' && ['act', 'edit', 'bash'].includes(tool.name) && !receipt.filesUnknown)
          yield `the end of ${tool.name} was not seen, and the files are said to be known`;
      }

      const own = receipt.commands.filter(({ actorPath }) => !actorPath);
      if (receipt.commands.length >= limits.receiptCommands) continue;
      for (const { tool, text } of calls.filter(({ tool }) => tool.name === 'bash')) {
        if (tool.status === 'not_executed') continue;
        // It failed before a process began, and the next call may have the same command.
        if (tool.status === 'completed' && tool.isError && !/^\[/m.test(text)) continue;
        const found = own[0]?.command === Object(tool.input).command ? own.shift() : undefined;
        const code = /\[Exit code (\d+)/.exec(text)?.[1];
        if ((code || tool.status === 'unknown') && !found) yield `a ${tool.status} command is not listed`;
        if (found && !found.background && String(found.exitCode) !== (code ?? 'null'))
          yield `a command is listed with ${found.exitCode}, and ended with ${text}`;
      }
      for (const { command } of own) yield `${command} is listed, and never ran`;
    }
  },
};
