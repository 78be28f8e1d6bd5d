import { setImmediate as breathe } from 'node:timers/promises';
import fuzzysort from 'fuzzysort';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { depthOf, keptListing, type Listing, newListing } from './file-listing.ts';

type FileMatches = Result<'projects.findFiles'>;

/** The best matches first. No query, which is a bare `@`, lists the folder anew and gives the files nearest the top. */
export async function findFiles(workDir: string, typed: string, limit: number): Promise<FileMatches> {
  const query = typed.trim().replace(/^\.\//, '');
  const listing = await ((query && keptListing(workDir)) || newListing(workDir));
  const paths = query ? await bestMatches(listing, query, limit) : nearestTheTop(listing);
  return { paths: paths.slice(0, limit), truncated: listing.truncated };
}

function nearestTheTop({ text }: Listing): string[] {
  return pathsWith(text, '[^\\x00]').sort(byDepthAndName);
}

function byDepthAndName(a: string, b: string): number {
  return depthOf(a) - depthOf(b) || (a < b ? -1 : 1);
}

/** Ranking is slow, so scans choose what is ranked: the strictest first, until there is enough. */
async function bestMatches({ text, count }: Listing, query: string, limit: number): Promise<string[]> {
  const literal = escaped(query);
  const named = pathsWith(text, `[/\\x00]${literal}(?=\\x00)`).sort(byDepthAndName);
  const inName = `${literal}[^/\\x00]*(?=\\x00)`;
  const scans = count <= limits.findFilesRanked ? ['[^\\x00]'] : [inName, literal, scattered(query)];
  const candidates = new Set<string>();
  for (const scan of scans) {
    if (candidates.size >= limit) break;
    await breathe();
    for (const path of pathsWith(text, scan)) candidates.add(path);
  }
  const ranked = fuzzysort.go(query, [...candidates], { limit, threshold: 0 }).map(({ target }) => target);
  // It would otherwise keep every path that it ever saw.
  fuzzysort.cleanup();
  return [...new Set([...named, ...ranked])];
}

/** Matches a path that has each word's letters in order. No letter can match in two ways, so it takes linear time. */
function scattered(query: string): string {
  const inOrder = (word: string): string =>
    word
      .split('')
      .map(escaped)
      .map((letter) => `[^\\x00${letter}]*${letter}`)
      .join('');
  const words = query.split(/\s+/).map((word) => `(?=${inOrder(word)})`);
  return `\\x00${words.join('')}[^\\x00]`;
}

function escaped(text: string): string {
  // No path has a NUL, and one in a query must not match the gap between two.
  return text.replaceAll('\0', '\uffff').replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');
}

/** The first paths in which a match of that pattern ends. */
function pathsWith(text: string, source: string): string[] {
  const pattern = new RegExp(source, 'gi');
  const paths: string[] = [];
  while (paths.length < limits.findFilesRanked && pattern.test(text)) {
    const start = text.lastIndexOf('\0', pattern.lastIndex - 1) + 1;
    pattern.lastIndex = text.indexOf('\0', start);
    paths.push(text.slice(start, pattern.lastIndex));
  }
  return paths;
}
