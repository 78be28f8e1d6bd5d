import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from './system-error.ts';

/** A live process. Its pid can be given out again, but never with the same `startTime`. */
export interface LiveProcess {
  pid: number;
  parent: number;
  /** The pid that began its POSIX session or, where `ps` does not tell, its process group. */
  leader: number;
  startTime: string;
  /** Grows with the start time, within one boot. */
  order: number;
  /** It is already on its way out. */
  exiting: boolean;
  /** By SIGSTOP, or Ctrl-Z. */
  paused: boolean;
}

const hasProc = process.platform === 'linux';
const exitingFlag = 0x4;
const statBuffer = Buffer.alloc(1024);
let bootId: string | undefined;
let mostPids: number | undefined;
let nextScan: Promise<LiveProcess[]> | undefined;

/** Opaque, and different after a reboot. `undefined` for a process that is gone or a zombie. */
export function startTimeOf(pid: number): string | undefined {
  return lookUp(pid)?.startTime;
}

export function isPaused(pid: number): boolean {
  return lookUp(pid)?.paused ?? false;
}

function lookUp(pid: number): LiveProcess | undefined {
  return hasProc ? fromProc(pid) : fromPs(['-p', String(pid)])[0];
}

/** The process table, read after this call. Callers of the same moment share one reading. */
export function liveProcesses(): Promise<LiveProcess[]> {
  nextScan ??= setImmediate().then(scan);
  return nextScan;
}

/**
 * That process and all that began after it, or nothing where that can't be told. Linux gives pids out in turn,
 * so this holds for a process so young that they can't have gone all the way round since.
 */
export function liveProcessesFrom(first: number): LiveProcess[] | undefined {
  mostPids ??= hasProc ? kernelNumber('pid_max') : 0;
  if (mostPids < 32_768) return undefined;
  const pids = listedPids();
  const last = kernelNumber('ns_last_pid');
  return last >= first
    ? pids.flatMap((pid) => (pid >= first && pid <= last && fromProc(pid)) || [])
    : undefined;
}

function kernelNumber(name: string): number {
  return Number(ifVisible(() => readFileSync(`/proc/sys/kernel/${name}`, 'latin1'))) || 0;
}

function scan(): LiveProcess[] {
  nextScan = undefined;
  return hasProc ? listedPids().flatMap((pid) => fromProc(pid) ?? []) : fromPs(['-A']);
}

function listedPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

/** The `order` of a start time. Nothing alive can be as late as one from another boot. */
export function orderOf(startTime: string): number {
  if (!hasProc) return Date.parse(`${startTime} UTC`);
  const [boot, ticks] = startTime.split(':');
  return boot === thisBoot() ? Number(ticks) : Number.POSITIVE_INFINITY;
}

/** Whether a process began with `NAME=value` in its environment. Only Linux tells. */
export function hasVariable(pid: number, variable: string): boolean {
  const environment = (): string => readFileSync(`/proc/${pid}/environ`, 'latin1');
  return hasProc && (ifVisible(environment)?.split('\0').includes(variable) ?? false);
}

function thisBoot(): string {
  bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  return bootId;
}

/** Every command pays for this once for each process, and `readFileSync` takes several times as long. */
function readStat(pid: number): string {
  const fd = openSync(`/proc/${pid}/stat`, 'r');
  try {
    return statBuffer.toString('latin1', 0, readSync(fd, statBuffer));
  } finally {
    closeSync(fd);
  }
}

function ifVisible(read: () => string): string | undefined {
  try {
    return read();
  } catch (error) {
    // Any other failure, such as a want of file descriptors, is no proof that the process is gone.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error))) return undefined;
    throw error;
  }
}

function fromProc(pid: number): LiveProcess | undefined {
  const stat = ifVisible(() => readStat(pid));
  if (!stat) return undefined;
  // Field 2 is the name, which may hold spaces and brackets. The numbers are those of proc(5).
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  const [state, threads, ticks] = [fields[0], field(20), field(22)];
  if ((state === 'Z' || state === 'X') && threads <= 1) return undefined;
  return {
    pid,
    parent: field(4),
    leader: field(6),
    startTime: `${thisBoot()}:${ticks}`,
    order: ticks,
    exiting: (field(9) & exitingFlag) !== 0,
    paused: state === 'T',
  };
}

function fromPs(selection: string[]): LiveProcess[] {
  const columns = ['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart='].flatMap((column) => ['-o', column]);
  const { stdout, error } = spawnSync('/bin/ps', [...selection, ...columns], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  return stdout.split('\n').flatMap((line) => {
    const [pid, parent, leader, state, ...date] = line.trim().split(/\s+/);
    if (!state || state.startsWith('Z')) return [];
    const startTime = date.join(' ');
    const ids = { pid: Number(pid), parent: Number(parent), leader: Number(leader) };
    return {
      ...ids,
      startTime,
      order: orderOf(startTime),
      exiting: state.includes('E'),
      paused: state.startsWith('T'),
    };
  });
}

export interface ProcessIdentity {
  pid: number;
  startTime: string;
}

export function thisProcess(): ProcessIdentity {
  return { pid: process.pid, startTime: startTimeOf(process.pid) ?? '' };
}

/** Whether that very process is alive, and not just another with its pid. */
export function isRunning({ pid, startTime }: ProcessIdentity): boolean {
  return startTimeOf(pid) === startTime;
}
