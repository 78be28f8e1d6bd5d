import { messageOf } from '../../contract/errors.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import type { RunParts } from './run-parts.ts';

/** The question to put before a Run begins, where other agents' files name MCP servers that nobody has judged yet. */
export async function serversPrompt({ session, runId, authority }: RunParts): Promise<Prompt | undefined> {
  const { project, services, settings, journal, transcript } = session;
  const { row } = journal;
  // Agents that start side by side would each ask.
  const offers = row.session.agentOf ? [] : await services.offeredServers.waiting(project);
  if (offers.every(({ id }) => row.serversPassedOver?.includes(id))) return undefined;
  const ids = offers.map(({ id }) => id);
  if (authority.unattended || settings.current().permissionMode === 'full-access') {
    row.serversPassedOver = ids;
    const names = offers.map(({ name, agent }) => `${name} (${agent})`).join(', ');
    const text = `These MCP servers are not started until you agree: ${names}. Run \`troupe mcp accept\`, or \`troupe mcp refuse\`.`;
    transcript.append({ type: 'notice', runId, text });
    return undefined;
  }
  row.serversAsked = ids;
  const options = {
    subject: 'mcp_servers' as const,
    toolName: 'start_mcp_servers',
    input: { servers: offers.map(({ name, file, entry }) => ({ name, from: file, starts: entry })) },
    reason:
      "Other agents' files name these servers, and a command can write a Project's files. They run as you, outside the sandbox. Your answer holds until an entry changes, and `/mcp` changes it for any one of them.",
    grantSuggestions: [],
  };
  return { kind: 'permission', options };
}

/** A yes or a no holds for what was shown, in every Session. No answer holds for this Session only. */
export function keepServersAnswer({ session, runId }: RunParts, { response }: Interaction): void {
  const { row } = session.journal;
  row.serversPassedOver = row.serversAsked;
  if (response?.kind !== 'permission') return;
  try {
    session.services.offeredServers.answer(row.serversAsked ?? [], response.decision.type !== 'reject');
    row.serversPassedOver = undefined;
  } catch (error) {
    const text = `Your answer could not be saved, so those servers are not started. ${messageOf(error)}`;
    session.transcript.append({ type: 'notice', runId, text });
  }
}
