import { Agent, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import {
  type PrepareRequestFunctionOpts,
  type PrepareRequestFunctionResult,
  RequestError,
  Server,
} from 'proxy-chain';
import { messageOf } from '../../../contract/errors.ts';
import { userProxyFor } from '../../../contract/user-proxy.ts';
import { bare, originOf, pinned, privateOrigins, resolveSite } from '../../addresses/private.ts';
import type { Destination, Traffic } from './traffic.ts';
import { tunnel } from './tunnel.ts';

type Route = Awaited<ReturnType<Server['prepareRequestHandling']>>;

/** It makes the tunnels that go straight to their server by itself, for speed. */
class TunnellingServer extends Server {
  readonly #routes = new WeakMap<IncomingMessage, Route>();

  override async prepareRequestHandling(request: IncomingMessage): Promise<Route> {
    return this.#routes.get(request) ?? super.prepareRequestHandling(request);
  }

  override async onConnect(request: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    try {
      const route = await this.prepareRequestHandling(request);
      this.#routes.set(request, route);
      if (route.upstreamProxyUrlParsed) return await super.onConnect(request, client, head);
      if (client.destroyed) return;
      const { hostname, port } = new URL(`connect://${request.url}`);
      client.unshift(head);
      await tunnel(client, { host: bare(hostname), port: Number(port), lookup: route.dnsLookup });
    } catch (error) {
      const failure = error instanceof RequestError ? error : new RequestError(`${messageOf(error)}\n`, 502);
      this.failRequest(request, failure);
    }
  }
}

/** The HTTP proxy of one Session's commands. No name is looked up, and nothing is sent, until the gate allows it. */
export class SandboxProxy {
  readonly #server = new TunnellingServer({
    authRealm: 'Troupe',
    prepareRequestFunction: (it) => this.#route(it),
  });
  /** Its own, so that no connection that another Session was allowed is used again here. */
  readonly #agent = new Agent({ keepAlive: true });

  constructor(private readonly ownerOf: (client: Socket) => Promise<Traffic | undefined>) {}

  take(client: Socket): void {
    this.#server.server.emit('connection', client.setNoDelay());
  }

  close(): void {
    this.#server.closeConnections();
    this.#agent.destroy();
  }

  async #route({ request, isHttp }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const target = URL.parse(isHttp ? String(request.url) : `https://${request.url}`);
    const traffic = await this.ownerOf(request.socket);
    if (!target || !traffic) throw new RequestError('That is no address, or its command has ended.\n', 400);
    const port = target.port || (isHttp ? '80' : '443');
    // What goes on is what was judged, however another parser would read the original.
    request.url = isHttp ? target.href : `${target.hostname}:${port}`;
    const site = new URL(originOf(target.hostname, port, isHttp));
    const require = async (destination: Destination): Promise<void> => {
      const answer = await traffic.judge(destination);
      if (!answer.isAllowed) throw new RequestError(`${answer.why}\n`, 403);
    };

    await require({ kind: 'site', value: site.origin });
    const upstreamProxyUrl = userProxyFor(site, traffic.environments);
    const addresses = await resolveSite(site, upstreamProxyUrl !== undefined).catch((error) => {
      const why = `${site.hostname} is allowed, but this machine could not look it up (${messageOf(error)}).`;
      traffic.note(why);
      throw new RequestError(`${why}\n`, 502);
    });
    for (const value of privateOrigins(site, addresses))
      await require({ kind: 'site', value, via: site.hostname });
    const httpAgent = this.#agent;
    return upstreamProxyUrl ? { upstreamProxyUrl, httpAgent } : { dnsLookup: pinned(addresses), httpAgent };
  }
}
