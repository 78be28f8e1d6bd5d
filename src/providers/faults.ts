// What went wrong with a request, and whether asking again could help.

import type { IncomingHttpHeaders } from 'node:http';
import { messageOf } from '../contract/errors.ts';
import { isRecord, isTooDeep } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import type { ModelCall, ModelFailure } from '../contract/model.ts';
import { oneLine } from '../contract/text.ts';
import { ownFaultOf } from '../system/own-fault.ts';
import type { Address } from './endpoint.ts';
import { safeDetail } from './error-detail.ts';
import type { Habits } from './habits.ts';
import { headerSecrets } from './headers.ts';
import { retryAfterMs } from './retry-after.ts';

/** A failure before it is put in words. */
export interface Fault extends Omit<ModelFailure, 'message'> {
  /** What the provider did, to follow its name. For a fault of the Host's own, the whole message. */
  what: string;
  /** Its own words, which may hold anything, the key too. */
  words?: string;
  /** All that it said, of which `words` is the message. */
  said?: string;
  advice?: string;
}

type FaultClass = Pick<Fault, 'kind' | 'retryable' | 'advice' | 'blamesImages' | 'retryAfterMs'>;

// Statuses differ between vendors and are missing in a stream, so the error's codes and words count too.
const signs = {
  noCredit:
    /insufficient[_ ](quota|balance|credits)|exceeded_current_quota|credit balance is too low|billing_(error|hard_limit)|arrearage|quotaId":\s*"\w*PerDay|余额不足/i,
  /** Qwen's limit of tokens a minute comes in the words of a spent quota. */
  minuteLimit: /#token-limit|Throttling\.AllocationQuota/,
  rateLimit:
    /rate[_ ]?limit|usage[_ ]limit|RESOURCE_EXHAUSTED|too many (requests|tokens, please wait)|throttl/i,
  overflow:
    /context[_ ](length|window|size|limit)|prompt (is )?too long|input is too long|input token count.*exceeds|maximum prompt length|exceeded model token limit|range of input length|prompt exceeds max length|request_too_large|(input|prompt|request) (length|tokens?)\b.{0,40}\b(exceed|too (long|large))|reduce the length of the messages|too many (input|total text) tokens|maximum model length|max_(model_len|position_embeddings|seq_len)|too large for model/i,
  badKey: /authentication_error|invalid_api_key|API_KEY_INVALID/,
  filtered: /content_(filter|policy)|data_inspection_failed/i,
  badRequest: /invalid_request|INVALID_ARGUMENT|validationException/,
  /** llama.cpp gives a 500 for what its template can't render, and asking again would not help. */
  cannotRender:
    /jinja|chat template|schema conversion|(is|are) not supported - hint|stream(ing)? is not supported/i,
};

export function httpFault(
  status: number,
  headers: IncomingHttpHeaders,
  body: string,
  habits: Habits = {},
): Fault {
  const what = `answered ${status}`;
  if (status >= 300 && status < 400) {
    const advice = 'A key is never sent on to another address: correct its "baseUrl" in config.json.';
    return { kind: 'config', retryable: false, what: `${what}, a redirect`, words: headers.location, advice };
  }
  const said = parseSaid(body);
  if (status < 300 && !(isRecord(said) && (said.error || said.message || said.msg))) {
    const advice = 'Check its "baseUrl" and "protocol" in config.json.';
    return {
      kind: 'config',
      retryable: false,
      what: `${what}, but not with a model's reply`,
      words: body,
      advice,
    };
  }
  const verdict = judge(
    status < 300 ? statusIn(said) : status,
    body,
    retryAfterMs(headers, body, habits.timeZone),
  );
  return { ...verdict, what, words: wordsIn(said), said: body };
}

/** An error inside a stream, as the AI SDK hands it on: the provider's own object, or an Error around it. */
export function streamFault(error: unknown, habits: Habits): Fault {
  const { responseBody, data } = (error instanceof Error ? error : {}) as {
    responseBody?: string;
    data?: unknown;
  };
  const said = responseBody
    ? parseSaid(responseBody)
    : (data ?? (error instanceof Error ? error.message : error));
  const text = JSON.stringify(said ?? '').slice(0, 65_536);
  const verdict = judge(statusIn(said), text, retryAfterMs({}, text, habits.timeZone));
  const words = wordsIn(error instanceof Error ? causeOf(error) : said);
  return { ...verdict, what: 'failed in mid-reply', words, said: text };
}

/** A failure of the Host's own, which no other attempt or provider would mend. */
export function hostFailure(error: unknown): ModelFailure | undefined {
  const own = ownFaultOf(error);
  return own && { kind: 'host_failed', retryable: false, message: own.message };
}

export function hostFault(error: unknown): Fault | undefined {
  const failure = hostFailure(error);
  return failure && { kind: failure.kind, retryable: false, what: failure.message };
}

export function networkFault(error: unknown, origin: string): Fault {
  const own = hostFault(error);
  if (own) return own;
  const { code = '' } = error as NodeJS.ErrnoException;
  const isLasting = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_INVALID_URL|INVALID_ARG/.test(code);
  return {
    kind: 'network',
    retryable: !isLasting,
    what: `could not be reached at ${origin}`,
    words: messageOf(error) || code,
    advice: 'Check that it is running, its "baseUrl", and any proxy.',
  };
}

export function toFailure(
  { what, words, said: _, advice, detail: given, ...verdict }: Fault,
  endpoint: Address,
  { apiKey = '', isKeyLeased, environments }: Pick<ModelCall, 'apiKey' | 'isKeyLeased' | 'environments'>,
  otherSecrets: string[] = [],
): ModelFailure {
  if (verdict.kind === 'host_failed') return { ...verdict, message: what };
  // Striking out a placeholder such as "x" would only garble the words.
  const secrets = [apiKey, ...otherSecrets, ...headerSecrets(endpoint, environments)]
    .filter((key) => key.length >= 4)
    .sort((a, b) => b.length - a.length)
    .flatMap((key) => [key, JSON.stringify(key).slice(1, -1), encodeURIComponent(key.toWellFormed())]);
  const safe = secrets.reduce((text, secret) => text.replaceAll(secret, '[key]'), words ?? '');
  const quoted = oneLine(safe.replace(/\p{Cc}/gu, ' '), limits.providerMessageLength).toWellFormed();
  const sentence = `The provider "${endpoint.name}" ${what}${quoted && `: ${quoted}`}`.replace(
    /[^.!?…]$/u,
    '$&.',
  );
  const wayOut = verdict.kind === 'auth' ? keyAdvice(endpoint, isKeyLeased) : advice;
  const detail = safeDetail(given, secrets);
  return { ...verdict, message: wayOut ? `${sentence} ${wayOut}` : sentence, ...(detail && { detail }) };
}

function keyAdvice({ apiKeyEnv }: Address, isKeyLeased = false): string {
  if (isKeyLeased) return 'Check the key in the app that lent it to this turn.';
  return apiKeyEnv
    ? `Check the key in ${apiKeyEnv}, or store one with \`troupe auth login\`.`
    : 'If it needs a key, name its variable as "apiKeyEnv" in config.json.';
}

function judge(status: number | undefined, text: string, waitMs: number | undefined): FaultClass {
  const verdict = kindOf(status, text);
  if (verdict.kind === 'rate_limit' && signs.minuteLimit.test(text)) {
    return { kind: verdict.kind, retryable: true, retryAfterMs: waitMs ?? 60_000 };
  }
  return waitMs === undefined ? verdict : { ...verdict, retryAfterMs: waitMs };
}

function kindOf(status: number | undefined, text: string): FaultClass {
  const lasting = (kind: Fault['kind'], advice?: string): FaultClass => ({ kind, retryable: false, advice });
  if (status === 402 || signs.noCredit.test(text)) {
    return lasting('rate_limit', 'Its quota is used up: add credit, or choose another provider.');
  }
  if (status === 429) return { kind: 'rate_limit', retryable: true };
  if (status === 413 || signs.overflow.test(text)) return lasting('context_overflow');
  if (status === 401 || status === 403 || signs.badKey.test(text)) return lasting('auth');
  if (signs.filtered.test(text)) return lasting('refusal');
  if (status === undefined && signs.rateLimit.test(text)) return { kind: 'rate_limit', retryable: true };
  const isRefused = status ? status < 500 && ![408, 409, 425].includes(status) : signs.badRequest.test(text);
  if (!isRefused && status !== 501 && !signs.cannotRender.test(text))
    return { kind: 'provider', retryable: true };
  if (/image|\bvision|multimodal/i.test(text)) {
    const advice = 'To send it no images, set "images": false for it in config.json.';
    return { ...lasting('invalid_request', advice), blamesImages: true };
  }
  return lasting(
    'invalid_request',
    status === 404 ? `Check the model's name, and the "baseUrl".` : undefined,
  );
}

function statusIn(said: unknown): number | undefined {
  if (!isRecord(said)) return undefined;
  const code = Number(said.code);
  return code >= 400 && code < 600 ? code : statusIn(said.error);
}

function wordsIn(said: unknown): string {
  if (typeof said === 'string') {
    // A gateway passes on the vendor's error as text, alone or after a few words of its own.
    const quoted = parseSaid(said.slice(Math.max(0, said.search(/[{[]/))));
    return typeof quoted === 'object' && innerOf([quoted].flat()[0]) ? wordsIn(quoted) : said;
  }
  if (Array.isArray(said) && said.length > 0) return wordsIn(said[0]);
  const inner = innerOf(said);
  const place = isRecord(said) && Array.isArray(said.loc) ? ` (${said.loc.join('.')})` : '';
  return inner ? wordsIn(inner) + place : (JSON.stringify(said) ?? '');
}

function innerOf(said: unknown): unknown {
  if (!isRecord(said)) return undefined;
  const { metadata, error, message, msg, detail, Message } = said;
  // Where `error` is only the status's name, the message stands beside it.
  const nested = typeof error === 'string' && message ? undefined : error;
  return (isRecord(metadata) && metadata.raw) || nested || message || msg || detail || Message;
}

/** The AI SDK's wrappers say only that something failed. */
function causeOf(error: Error): string {
  return error.name === 'AI_APICallError' && error.cause instanceof Error
    ? error.cause.message
    : error.message;
}

/** JSON if that is what it is, and else the text. */
export function parseSaid(body: string): unknown {
  try {
    const said: unknown = JSON.parse(body);
    return isTooDeep(said) ? body : said;
  } catch {
    return body;
  }
}
