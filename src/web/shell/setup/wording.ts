// The Host advises those who have a terminal and a config file. This is the same for those who have the page.
import type { KnownProvider } from '../../../client/wording.ts';
import type { ModelList } from '../../../contract/methods/config.ts';

const terminalAdvice = [
  / Check the key in \w+, or store one .*/,
  / If it needs a key, name its variable .*/,
  / Set \w+.* or run `troupe auth login .*/,
  /, or run `troupe auth login [^`]*`/,
  / Check that it is running, its "baseUrl".*/,
  / Set "(provider|model)" in config\.json, or give --\w+\./,
];

/** A provider's failure, less the advice that a button beside it replaces. */
export function withoutTerminalAdvice(message: string): string {
  return terminalAdvice.reduce((rest, advice) => rest.replace(advice, ''), message);
}

/** Why a provider gave no list of models. */
export function describeListFault({ error = '', errorKind }: ModelList): string {
  const [, origin, cause = ''] = /could not be reached at (\S+): (.*)/.exec(error) ?? [];
  if (/ECONNREFUSED/.test(cause)) return `Nothing answers at ${origin}. Is the server running, on that port?`;
  if (/ENOTFOUND|EAI_AGAIN/.test(cause)) return `The Host finds no machine by the name in ${origin}.`;
  if (/EPROTO|wrong version/.test(cause)) return `${origin} does not speak HTTPS. Try http:// instead.`;
  const said = withoutTerminalAdvice(error).replace(/"baseUrl" in config\.json/, 'address');
  if (errorKind === 'auth') return `It wants a key, or another one. ${said}`;
  return errorKind === 'config' ? `${said} Check the address and the protocol.` : said;
}

export function describeKeyState({ keySource, keptIn, apiKeyEnv }: KnownProvider): string {
  if (keySource === 'login')
    return `Key saved in ${keptIn === 'keychain' ? 'the keychain' : 'a private file'}`;
  if (keySource === 'missing') return 'Needs a key';
  return keySource === 'not_needed' ? 'No key' : `Key from the Host's ${apiKeyEnv}`;
}

/** Whether a person has done anything to make it usable. */
export function isSetUp({ inUse, keySource, protocol, model }: KnownProvider): boolean {
  const isEmbedded = !protocol && model !== undefined;
  return inUse || isEmbedded || keySource === 'host_env' || keySource === 'client_env';
}
