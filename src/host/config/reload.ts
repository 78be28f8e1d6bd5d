import { goOnIfAnswered } from '../../actors/run/answered-elsewhere.ts';
import { messageOf } from '../../contract/errors.ts';
import type { HostParts } from '../host-parts.ts';

/** Tells every Session and feature that the config, or a Project's trust, may have changed. Gives what failed. */
export async function reload({ sessions, features, services }: HostParts): Promise<string[]> {
  for (const session of sessions.loaded) session.settings.current();
  const ends = await Promise.allSettled(features.all.map(async (feature) => feature.reload?.()));
  ends.push(...(await Promise.allSettled(sessions.loaded.map(goOnIfAnswered))));
  const failures = ends.flatMap((end) => (end.status === 'rejected' ? [end.reason] : []));
  for (const err of failures) services.log.error({ err }, 'A feature could not reload');
  return failures.map(messageOf);
}
