import { createHash } from 'node:crypto';
import type { Env } from '../../../contract/common.ts';
import { messageOf, TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Forgotten, Kept } from '../../../contract/methods/config.ts';
import { oneLine, redact } from '../../../contract/text.ts';
import { unlessAborted } from '../../../contract/waits.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { Keys } from '../../config/keys.ts';
import type { Spec } from './entry.ts';
import type { Grant } from './oauth.ts';
import type { SignIn } from './sign-in.ts';

/** A request that the server did not take, for want of a token. It has had no effect. */
export class TurnedAway extends Error {}

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** `isPartial`: the login still serves for other requests. */
type OnRefusal = (cause: string, isPartial: boolean) => void;

const oauth = () => import('./oauth.ts');

/** What a login is saved under: an entry with another address or client finds none. Nothing, where OAuth is not in use. */
export function loginId(name: string, { type, target, headers, oauth }: Spec): string | undefined {
  const hasOwnToken = Object.keys(headers).some((it) => it.toLowerCase() === 'authorization');
  if (type === 'stdio' || oauth === false || hasOwnToken) return undefined;
  const hash = createHash('sha256').update(JSON.stringify([target, oauth?.clientId]));
  return `mcp ${name} ${hash.digest('hex').slice(0, 32)}`;
}

/** The name of the server whose login that is. */
export function nameIn(id: string): string {
  return id.slice('mcp '.length, id.lastIndexOf(' '));
}

/** One server's tokens, which every Project's connection to it shares. */
export class Login {
  /** A refresh token may be good for one use, so changes go one at a time. */
  readonly #changes = new TaskQueue();
  /** Scopes that a request was refused for, which the next sign-in asks for too. */
  readonly #lacking = new Set<string>();
  #attempt: { stop: AbortController; started: Promise<SignIn>; saved: Promise<Kept> } | undefined;

  constructor(
    private readonly keys: Keys,
    private readonly id: string,
    /** Called once a sign-in is saved. */
    private readonly onSignedIn: () => void,
  ) {}

  get keptIn(): Kept['keptIn'] | undefined {
    try {
      return this.keys.mcpLogins.all().get(this.id)?.keptIn;
    } catch {
      // The server's own error says that the file is damaged.
      return undefined;
    }
  }

  /** A `fetch` that sends the token to the server's origin alone, and renews it when it expires or is refused. */
  fetchFor({ target }: Spec, env: Env | undefined, onRefusal: OnRefusal): Fetch {
    const refusal = (cause: string, isPartial = false): TurnedAway => {
      const text = `${cause} Run \`troupe mcp login ${nameIn(this.id)}\`, or use /mcp.`;
      onRefusal(text, isPartial);
      return new TurnedAway(text);
    };
    return async (url, init) => {
      if (new URL(url).origin !== new URL(target).origin) return fetch(url, init);
      const send = (grant: Grant | undefined): Promise<Response> => {
        const headers = new Headers(init?.headers);
        if (grant) headers.set('authorization', `Bearer ${grant.tokens.access_token}`);
        return fetch(url, { ...init, headers, redirect: 'manual' });
      };
      let grant = await this.#read(env).catch((error: unknown) => {
        throw refusal(messageOf(error));
      });
      // If that fails, the old token may have a little time left.
      if (grant?.renewAt && grant.renewAt < Date.now() && grant.tokens.refresh_token)
        grant = (await this.#renew(grant, env).catch(() => undefined)) ?? grant;
      let response = await send(grant);
      const renewed = response.status === 401 && grant && (await this.#renew(grant, env));
      if (renewed) {
        await response.body?.cancel();
        response = await send(renewed);
      }
      if (response.status !== 401 && response.status !== 403) return response;
      const { error, scope = '' } = (await oauth()).challengeOf(response);
      if (response.status === 403 && error !== 'insufficient_scope') return response;
      await response.body?.cancel();
      if (response.status === 401) throw refusal(grant ? 'Its login has ended.' : 'It needs a login.');
      const named = oneLine(scope, limits.previewLength);
      if (this.#lacking.size < limits.mcpScopes) this.#lacking.add(named).add(grant?.scope ?? '');
      throw refusal(`It needs a login that allows more${named && ` (${named})`}.`, true);
    };
  }

  /** Gives the address for the person's browser. It takes the place of a sign-in that is under way. */
  async start(spec: Spec, env: Env | undefined): Promise<string> {
    const stop = new AbortController();
    const explain = (error: unknown): never => {
      const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : '';
      const text = redact(messageOf(error) + cause, [...spec.secrets, ...this.keys.stored()]);
      const message = `The login to "${nameIn(this.id)}" failed. ${oneLine(text, limits.previewLength)}`;
      throw new TroupeError('credential_unavailable', message);
    };
    const started = this.close().then(async () =>
      (await import('./sign-in.ts')).startSignIn(spec, [...this.#lacking], stop.signal),
    );
    const saved = started
      .then(async ({ granted }) => {
        const grant = await unlessAborted(granted, stop.signal);
        const kept = await this.#changes.add(() => this.#save(grant, env));
        this.onSignedIn();
        return kept;
      })
      .catch(explain);
    // Nobody may be waiting.
    saved.catch(() => {});
    this.#attempt = { stop, started, saved };
    return (await started.catch(explain)).url;
  }

  /** How the latest sign-in ends. */
  async finish(redirect: string | undefined): Promise<Kept> {
    const attempt = this.#attempt;
    if (!attempt) throw new TroupeError('conflict', `No login to "${nameIn(this.id)}" was started.`);
    if (redirect !== undefined) (await attempt.started.catch(() => undefined))?.paste(redirect);
    return attempt.saved;
  }

  async logout(env: Env | undefined): Promise<Forgotten> {
    await this.close();
    return this.#changes.add(async () => {
      const grant = await this.#read(env).catch(() => undefined);
      const forgotten = await this.keys.mcpLogins.delete(this.id, env);
      try {
        if (grant) await (await oauth()).revoke(grant);
        return forgotten;
      } catch (error) {
        const warning = `Its server could not be told to void the tokens. ${messageOf(error)}`;
        return { ...forgotten, warning: `${forgotten.warning ?? ''} ${warning}`.trim() };
      }
    });
  }

  /** Ends a sign-in, and waits for a refresh, whose new token exists nowhere else. */
  async close(): Promise<void> {
    const attempt = this.#attempt;
    this.#attempt = undefined;
    attempt?.stop.abort(new Error('It was given up for another login, a logout or the end of the Host.'));
    await attempt?.saved.catch(() => {});
    await this.#changes.onIdle();
  }

  async #read(env: Env | undefined): Promise<Grant | undefined> {
    const find = () => this.keys.mcpLogins.all().get(this.id);
    let saved = find();
    if (saved && !saved.value) {
      await this.keys.readMcpLogins(env);
      saved = find();
    }
    if (!saved) return undefined;
    if (!saved.value) throw new Error(`Its login was saved in the keychain. ${saved.fault}`);
    this.keys.hideTokens(saved.value);
    try {
      const grant: Grant = JSON.parse(saved.value);
      if (grant.tokens.access_token) return grant;
    } catch {
      // The parser's own message would quote the tokens.
    }
    throw new Error('Its saved login is damaged.');
  }

  /** Requests that were refused together share one refresh. */
  #renew(used: Grant, env: Env | undefined): Promise<Grant | undefined> {
    return this.#changes
      .add(async () => {
        const current = await this.#read(env);
        if (current?.tokens.access_token !== used.tokens.access_token) return current;
        const renewed = await (await oauth()).refresh(current);
        if (renewed) await this.#save(renewed, env);
        return renewed;
      })
      .catch((error: unknown) => {
        throw new TurnedAway(`Its login could not be renewed just now. ${messageOf(error)}`);
      });
  }

  #save(grant: Grant, env: Env | undefined): Promise<Kept> {
    const text = JSON.stringify(grant);
    this.keys.hideTokens(text);
    return this.keys.mcpLogins.set(this.id, text, env);
  }
}
