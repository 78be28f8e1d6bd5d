import { setTimeout as sleep } from 'node:timers/promises';
import { Countdown } from '../../contract/countdown.ts';
import { limits } from '../../contract/limits.ts';
import type { ProcessRecord } from '../../contract/process.ts';
import {
  hasVariable,
  type LiveProcess,
  liveProcesses,
  liveProcessesFrom,
  orderOf,
} from '../../system/process-identity.ts';

/** Holds the record's id. Descendants inherit it, so it finds those that have left the group. */
export const markerName = 'TROUPE_PROCESS_ID';

const [firstPollMs, slowestPollMs] = [10, 100];
/** Too short a time for the pids to go all the way round. */
const youngMs = 100;

/** A command's first process and all that came from it. */
export class Family {
  /** Start times by pid. Once seen, a member stays one, even when its parent is gone. */
  private readonly known = new Map<number, string>();
  private readonly warned = new Set<number>();
  /** Whether anything but the first process was found running. */
  hadDescendants = false;

  /** `startedAt` is by `performance.now`, for a command that this process began. */
  constructor(
    private readonly record: ProcessRecord,
    private readonly startedAt = -Infinity,
  ) {
    this.known.set(record.pid, record.startTime);
  }

  /**
   * Sends SIGTERM, then SIGKILL, and says whether all are verified gone. `ownsGroup` is for a caller
   * that has just seen the first process alive: later on, its number may lead a stranger's group.
   */
  async end(ownsGroup: boolean, signal?: AbortSignal): Promise<boolean> {
    let stage = 'grace' as 'grace' | 'kill' | 'over';
    let time = new Countdown(limits.terminateGraceMs, () => {
      stage = 'kill';
      time = new Countdown(limits.killConfirmMs, () => {
        stage = 'over';
      });
    });
    let wasEmpty = false;
    try {
      for (let pollMs = firstPollMs; ; pollMs = Math.min(pollMs * 2, slowestPollMs)) {
        const { members, strangers, inDoubt } = this.look(await this.table(), ownsGroup);
        signal?.throwIfAborted();
        // A process in mid-exec shows no environment, so a stranger gets a second look.
        if (members.length === 0 && (wasEmpty || strangers === 0)) return !inDoubt;
        wasEmpty = members.length === 0;
        if (stage === 'grace') this.warn(members);
        else for (const { pid } of members) send(pid, 'SIGKILL');
        if (stage === 'over' && !wasEmpty) break;
        await sleep(pollMs);
      }
    } catch {
      // Abandoned, or the process table could not be read: nothing is verified.
    } finally {
      time.stop();
    }
    return false;
  }

  /** Reading all of a machine's processes takes longer than a quick command does. */
  private async table(): Promise<LiveProcess[]> {
    const isYoung = (): boolean => performance.now() - this.startedAt < youngMs;
    const latest = isYoung() && liveProcessesFrom(this.record.pid);
    return latest && isYoung() ? latest : liveProcesses();
  }

  /** One SIGTERM each, sparing what a warned process has since started in order to clean up. */
  private warn(members: LiveProcess[]): void {
    const isFirst = this.warned.size === 0;
    const pids = new Set(members.map(({ pid }) => pid));
    // Parents go first, or a script would see its step end and begin the next one.
    for (const { pid, parent } of members.sort((a, b) => a.order - b.order || a.pid - b.pid)) {
      if (this.warned.has(pid) || (!isFirst && pids.has(parent))) continue;
      this.warned.add(pid);
      send(pid, 'SIGTERM');
    }
  }

  private look(
    table: LiveProcess[],
    ownsGroup: boolean,
  ): { members: LiveProcess[]; strangers: number; inDoubt: boolean } {
    const { id, pid, startTime } = this.record;
    const born = orderOf(startTime);
    const younger = table.filter((live) => live.order >= born && live.pid !== process.pid);
    const members = new Set(
      younger.filter(
        (live) => this.known.get(live.pid) === live.startTime || hasVariable(live.pid, `${markerName}=${id}`),
      ),
    );
    // The OS gives a number out again only when no group bears it.
    const reused = younger.some((live) => live.pid === pid && live.startTime !== startTime);
    const group = reused ? [] : younger.filter((live) => live.leader === pid);
    if (ownsGroup || group.some((live) => members.has(live))) for (const live of group) members.add(live);
    // A Set's loop also visits what is added on the way.
    for (const member of members) {
      for (const live of younger) if (live.parent === member.pid) members.add(live);
      this.known.set(member.pid, member.startTime);
      this.hadDescendants ||= member.pid !== pid && !member.exiting;
    }
    return {
      members: [...members],
      strangers: younger.length - members.size,
      inDoubt: group.some((live) => !members.has(live)),
    };
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It is gone already, or is not ours to signal. The next look tells which.
  }
}
