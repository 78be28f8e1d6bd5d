import { readFile } from 'node:fs/promises';
import { createVertex } from '@ai-sdk/google-vertex';
import { createVertexAnthropic } from '@ai-sdk/google-vertex/anthropic';
import { GoogleAuth } from 'google-auth-library';
import { timeoutSignal } from '../../contract/countdown.ts';
import { configError, messageOf, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import { googleLogin } from '../cloud.ts';
import type { Exchange } from '../exchange.ts';
import { networkFault } from '../faults.ts';
import { type Adapter, placeholderKey } from './adapter.ts';
import { anthropicOptions } from './anthropic-options.ts';
import { googleOptions } from './google.ts';
import { generate, type MakeModel } from './sdk.ts';

/** Each keeps its token until that expires. A new login changes the file. */
const logins = new Map<string, { text: string; auth: GoogleAuth }>();

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const { project, region = 'global', habits } = endpoint;
  const { origin, pathname } = new URL(endpoint.baseUrl);
  const root = `${origin}${pathname.replace(/(\/v1\w*)?\/*$/, '')}/v1${project ? `/projects/${project}/locations/${region}` : ''}`;
  const wiring = { headers: exchange.call.apiKey ? {} : await signIn(exchange, project) };
  const light = exchange.lighten(request);

  if (habits.maker !== 'anthropic') {
    const makeModel: MakeModel = (fetch) =>
      createVertex({ baseURL: `${root}/publishers/google`, apiKey: placeholderKey, fetch })(request.model);
    return yield* generate(makeModel, googleOptions(endpoint, light), endpoint, exchange, wiring);
  }
  if (!project) throw configError('Claude on Vertex needs a "project", under "providers" in config.json.');
  const settings = {
    baseURL: `${root}/publishers/anthropic/models`,
    generateAuthToken: async () => placeholderKey,
  };
  const makeModel: MakeModel = (fetch) => createVertexAnthropic({ ...settings, fetch })(request.model);
  yield* generate(makeModel, anthropicOptions(endpoint, light), endpoint, exchange, wiring);
};

/** Only a file of credentials is used. Left to look for itself, Google's library would call a metadata server. */
async function signIn(exchange: Exchange, projectId: string | undefined): Promise<Record<string, string>> {
  const { environments = [], signal } = exchange.call;
  const file = environments.map(googleLogin).find(Boolean);
  if (!file) return {};
  try {
    const text = await readFile(file, 'utf8');
    const scopes = 'https://www.googleapis.com/auth/cloud-platform';
    const kept = logins.get(file);
    const auth =
      kept?.text === text ? kept.auth : new GoogleAuth({ credentials: JSON.parse(text), projectId, scopes });
    logins.set(file, { text, auth });
    const deadline = AbortSignal.any([signal, timeoutSignal(limits.modelListMs)]);
    const headers: Record<string, string> = {};
    (await unlessAborted(auth.getRequestHeaders(), deadline)).forEach((value, name) => {
      headers[name] = value;
    });
    exchange.secrets.push(String(headers.authorization).replace('Bearer ', ''));
    return headers;
  } catch (error) {
    if (ownFaultOf(error)) throw error;
    const { name, config, response } = error as Error & { config?: { url?: unknown }; response?: unknown };
    if (name === 'TimeoutError' || (config && !response))
      exchange.fault = networkFault(error, "Google's sign-in");
    // A parser's own message would quote the file.
    const cause = response ? messageOf(error) : 'they could not be read';
    throw new TroupeError(
      'credential_unavailable',
      `The credentials in ${file} gave no token (${cause}). Run \`gcloud auth application-default login\`.`,
    );
  }
}
