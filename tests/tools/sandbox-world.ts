import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { bash, gateHost } from '../actors/permissions-world.ts';
import { readStored } from '../proof/stored.ts';

/** A Host in the default mode, with the sandbox. `env` is what its client declares. */
export async function sandboxHost(config = {}, { env = {}, ...options }: any = {}) {
  const host = await gateHost({ sandbox: 'required', ...config }, options);
  const declared = { PATH: process.env.PATH, HOME: `${host.workDir}/..`, ...env };
  const client = await host.connect({ env: declared });
  const attempt = (what, answer?: unknown, sessionId?: string) =>
    host.attempt(what, answer, sessionId, client);
  return {
    ...host,
    attempt,
    /** The client that has declared `env`. */
    declaring: client,
    processes: async () => (await readStored(host.homeDir)).processes,
    run: (command: string, answer?: unknown, more = {}) => attempt(bash(command, more), answer),
    /** Starts a web server as a job, and gives its link. */
    async serve(port: number, text = 'the page') {
      const server = `http.createServer((_, reply) => reply.end("${text}")).listen(${port}, "127.0.0.1")`;
      await attempt(bash(`node -e '${server}'`, { background: true }));
      return host.until(({ links }) => links?.find((link) => link.port === port));
    },
  };
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export const pageAt = (url: string) =>
  fetch(url.replace('localhost', '127.0.0.1')).then(
    (reply) => reply.text(),
    () => 'nothing',
  );
