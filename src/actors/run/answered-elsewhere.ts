import type { Prompt } from '../../contract/interaction.ts';
import type { SessionActor } from '../session.ts';

/**
 * Trust and other agents' servers are answered for a whole Project, and also from outside the Session that asks.
 * A Run whose question no longer stands prepares again, and asks what is left.
 */
export async function goOnIfAnswered(session: SessionActor): Promise<void> {
  const [asked] = session.interactions.prompts;
  if (!asked || (await stillStands(session, asked))) return;
  // It may have ended meanwhile.
  if (session.interactions.prompts.includes(asked)) session.run?.send({ type: 'trust.settled' });
}

async function stillStands({ project, services, journal }: SessionActor, asked: Prompt): Promise<boolean> {
  const subject = asked.kind === 'permission' && asked.options.subject;
  if (subject === 'trust') return services.environment.trustQuestion(project)?.id === journal.row.trustAsked;
  if (subject !== 'mcp_servers') return true;
  const waiting = await services.offeredServers.waiting(project);
  return waiting.map(({ id }) => id).join() === journal.row.serversAsked?.join();
}
