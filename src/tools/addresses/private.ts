// A name can be made to lead anywhere, so one that was allowed must not open the user's own network.
import type { LookupAddress, lookup as lookupWithCallback } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { limits } from '../../contract/limits.ts';
import { within } from '../../contract/waits.ts';

const privateRanges = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 224.0.0.0/3 ::/127 64:ff9b:1::/48 fc00::/7 fe80::/10 ff00::/8`;

let ranges: BlockList | undefined;

/** A URL's host, without the brackets of an IPv6 address. */
export function bare(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

/** Whether a host is written as an address of this machine, or of a network that the internet can't reach. */
export function isPrivate(host: string): boolean {
  const address = bare(host);
  const family = isIP(address);
  if (!family) return host === 'localhost';
  if (!ranges) {
    ranges = new BlockList();
    for (const [start = '', bits] of privateRanges.split(/\s+/).map((range) => range.split('/'))) {
      ranges.addSubnet(start, Number(bits), start.includes(':') ? 'ipv6' : 'ipv4');
    }
  }
  const own = Object.values(networkInterfaces()).flat();
  return ranges.check(address, family === 6 ? 'ipv6' : 'ipv4') || own.some((it) => it?.address === address);
}

/** A tunnel does not say what it carries. One to port 80 is how some programs send plain HTTP. */
export function originOf(host: string, port: string, isHttp: boolean): string {
  return new URL(`${isHttp || port === '80' ? 'http' : 'https'}://${host}:${port}`).origin;
}

/** Behind the user's own proxy, this machine may know no outside name, and that is no fault. */
export async function resolveSite({ hostname }: URL, isProxied: boolean): Promise<LookupAddress[]> {
  const found = lookup(bare(hostname), { all: true });
  if (!isProxied) return found;
  return (await within(limits.proxiedLookupMs, found)) ? found : [];
}

/** The site as each of its private addresses, where its name does not say that it is one. */
export function privateOrigins(site: URL, addresses: LookupAddress[]): string[] {
  if (site.hostname === 'localhost' || isIP(bare(site.hostname))) return [];
  return addresses
    .filter(({ address }) => isPrivate(address))
    .map(({ address, family }) => {
      const host = family === 6 ? `[${address.replace(/%.*/, '')}]` : address;
      return new URL(`${site.protocol}//${host}:${site.port}`).origin;
    });
}

/** Answers with the addresses that were judged, since a second lookup could give others. */
export function pinned(addresses: LookupAddress[]): typeof lookupWithCallback {
  const answer = (_: string, { all }: { all?: boolean }, done: (...given: unknown[]) => void): void =>
    all ? done(null, addresses) : done(null, addresses[0]?.address, addresses[0]?.family);
  return answer as unknown as typeof lookupWithCallback;
}
