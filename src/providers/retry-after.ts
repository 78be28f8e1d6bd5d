import type { IncomingHttpHeaders } from 'node:http';

/** Anything longer means the same to a Run, and this still makes a valid date. */
const yearMs = 365 * 24 * 3600 * 1000;

/** How long the provider asks us to wait, if it says so in a form that can be read. */
export function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | undefined {
  const header = String(headers['retry-after']);
  const asked = [
    amount(String(headers['retry-after-ms'])),
    amount(header) * 1000,
    // `Date.parse` finds a date in almost anything.
    /\d\d:\d\d:\d\d/.test(header) ? Date.parse(header) - Date.now() : Number.NaN,
    // Google says it in the body.
    amount(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? '') * 1000,
  ].find((ms) => !Number.isNaN(ms));
  return asked === undefined ? undefined : Math.min(Math.max(Math.ceil(asked), 0), yearMs);
}

function amount(text: string): number {
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
}
