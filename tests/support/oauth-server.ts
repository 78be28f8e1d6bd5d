// The official SDK's authorization router, bearer check and MCP server. Its demo provider lacks only refresh and revocation.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { onTestFinished } from 'vitest';

export async function listen(handler: RequestListener, port = 0) {
  const server = createServer(handler);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** As a browser would, up to the redirect to the Host. */
export async function approve(url: string) {
  const response = await fetch(url, { redirect: 'manual' });
  return response.headers.get('location') ?? Promise.reject(new Error(await response.text()));
}

/** A refresh token is good for one use. */
class RotatingProvider extends DemoInMemoryAuthProvider {
  renewable = new Map<string, any>();
  issued: string[] = [];
  refreshes = 0;
  lifeSeconds = 3600;

  async exchangeAuthorizationCode(client, code) {
    return this.#issue(this.tokens.get((await super.exchangeAuthorizationCode(client, code)).access_token));
  }
  async exchangeRefreshToken(client, token) {
    const old = this.renewable.get(token);
    if (old?.clientId !== client.client_id) throw new InvalidGrantError(`Unknown: ${token}`);
    this.refreshes++;
    await this.revokeToken(client, { token });
    return this.#issue(old);
  }
  async revokeToken(_, { token }) {
    this.tokens.delete(this.renewable.get(token)?.token);
    this.renewable.delete(token);
  }
  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError('Expired')));
  }
  #issue(facts) {
    const [token, refresh_token] = [randomUUID(), randomUUID()];
    this.tokens.set(token, { ...facts, token });
    this.renewable.set(refresh_token, { ...facts, token });
    this.issued.push(token, refresh_token);
    return { access_token: token, refresh_token, token_type: 'bearer', expires_in: this.lifeSeconds };
  }
}

/** `whoami` echoes the token, `slow` waits for `hooks.slow`, and `erase` needs the scope `write`. */
export async function startOAuthServer() {
  const app = createMcpExpressApp();
  const origin = await listen(app);
  const provider = new RotatingProvider((resource) => resource?.origin === origin);
  const hooks: { before?(request, response): unknown; slow?(): Promise<unknown> } = {};
  app.use((request, response, next) => hooks.before?.(request, response) || next());
  const [issuerUrl, resourceServerUrl] = [new URL(origin), new URL(origin)];
  app.use(mcpAuthRouter({ provider, issuerUrl, resourceServerUrl, scopesSupported: ['read', 'write'] }));
  const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource`;
  app.use((request, response, next) => {
    const requiredScopes = [request.body?.params?.name === 'erase' ? 'write' : 'read'];
    return requireBearerAuth({ verifier: provider, resourceMetadataUrl, requiredScopes })(
      request,
      response,
      next,
    );
  });

  async function serve(transport) {
    const server = new McpServer({ name: 'guarded', version: '1' });
    const saying = (text: string) => ({ content: [{ type: 'text' as const, text }] });
    server.registerTool('whoami', {}, ({ authInfo }) => saying(`You hold ${authInfo?.token}`));
    server.registerTool('slow', {}, async () => saying(`${await hooks.slow?.()}`));
    server.registerTool('erase', {}, () => saying('Erased'));
    await server.connect(transport);
    return transport;
  }
  app.post('/mcp', async (request, response) =>
    (await serve(new StreamableHTTPServerTransport({}))).handleRequest(request, response, request.body),
  );
  app.get('/mcp', (_, response) => response.sendStatus(405));
  let stream: SSEServerTransport;
  app.get('/sse', (_, response) => {
    stream = new SSEServerTransport('/messages', response);
    return serve(stream);
  });
  app.post('/messages', (request, response) => stream.handlePostMessage(request, response, request.body));
  return { origin, url: `${origin}/mcp`, provider, hooks, expire: () => provider.tokens.clear() };
}
