// What MCP servers add to a reply: a healthy one, and one that never answers.
import { fileURLToPath } from 'node:url';
import { inWorld, medianMs, observed, timeMs } from './world.mjs';

const everything = fileURLToPath(
  import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'),
);

export async function measure(mock, report) {
  const turnsMs = (mcpServers, state) =>
    inWorld(mock, { mcpServers }, async (world) => {
      const client = await world.start();
      const { projectId } = await client.projects.register(world.workDir);
      const { turn } = await observed(client, (await client.sessions.create({ projectId })).id);
      const [first, second, usual] = [await timeMs(turn), await timeMs(turn), await medianMs(50, turn)];
      const [status] = await client.mcp.status();
      if (status?.state !== state) throw new Error(`The server is ${status?.state}, not ${state}.`);
      return { first, second, usual };
    });
  const none = await turnsMs({});
  const well = await turnsMs({ all: { command: process.execPath, args: [everything] } }, 'ready');
  const mute = await turnsMs({ mute: { command: 'sleep', args: ['600'] } }, 'starting');
  report('A turn with no MCP server, median of 50', none.usual, 'ms');
  report('  added by server-everything', well.usual - none.usual, 'ms');
  report('  added by it to the first reply', well.first - none.first, 'ms', 3200);
  report('  added by a mute server to the first reply', mute.first - none.first, 'ms', 3200);
  report('  added by it to the second', mute.second - none.second, 'ms', 50);
}
