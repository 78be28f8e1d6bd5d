// A Host that lives, and does not answer.
import { TroupeError } from '../contract/errors.ts';
import { isPaused, type ProcessIdentity } from '../system/process-identity.ts';
import { type ProfilePaths, readDescriptor } from '../transport/profile.ts';

/** A process that has a profile. */
export interface Holder extends ProcessIdentity {
  isDaemon?: boolean;
}

export interface SilentHost extends Holder {
  /** The OS has it stopped. Otherwise it is hung, out of reach, or does not listen. */
  isPaused: boolean;
}

export function namedHolder(paths: ProfilePaths): Holder | undefined {
  const { pid, startTime, isDaemon } = readDescriptor(paths) ?? {};
  return pid && startTime ? { pid, startTime, isDaemon } : undefined;
}

export function silentHost({ pid, startTime, isDaemon }: Holder): SilentHost {
  return { pid, startTime, isDaemon, isPaused: isPaused(pid) };
}

export function notAnswering({ profile }: ProfilePaths, host?: SilentHost): TroupeError {
  const who = `A Host${host ? ` (pid ${host.pid})` : ''} holds the profile "${profile}"`;
  const what = host?.isPaused
    ? `but is paused. \`kill -CONT ${host.pid}\` resumes it.`
    : `but does not answer. It may be hung${host?.isDaemon ? '' : ', or embedded in an app'}.`;
  const wayOut = host?.isDaemon
    ? '`troupe daemon stop --force` ends it.'
    : 'End that process, or use another profile.';
  return new TroupeError('host_unavailable', `${who} ${what} ${wayOut}`, {
    reason: 'unanswering',
    ...(host && { pid: host.pid, paused: host.isPaused }),
  });
}
