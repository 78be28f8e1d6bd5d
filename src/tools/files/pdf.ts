import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { limits } from '../../contract/limits.ts';
import { notSpawned } from '../../system/not-spawned.ts';
import { TaskQueue } from '../../system/task-queue.ts';
import { described } from './unread.ts';

export interface PdfText {
  text: string;
  /** What the text lacks. */
  notes: string[];
}

/** A line that the reader prints: first the number of pages, then each page's text, or else why it can't. */
interface Report {
  pages?: number;
  text?: string;
  error?: string;
}

/** A thread of its own, since the reader's may never come back from unpacking a stream. */
const watchdog = `
let [last, spent] = [Date.now(), 0];
setInterval(() => {
  // A long gap is the machine's sleep.
  spent += Math.min(Date.now() - last, 1000);
  last = Date.now();
  const isLate = spent > ${limits.pdfMs} || process.cpuUsage().user / 1000 > ${limits.pdfCpuMs};
  if (isLate || process.memoryUsage.rss() > ${limits.pdfMemoryBytes}) process.kill(process.pid, 'SIGKILL');
}, 20);`;

const reader = `
new (require('node:worker_threads').Worker)(${JSON.stringify(watchdog)}, { eval: true, execArgv: [] });
const say = (report) => new Promise((done) => process.stdout.write(JSON.stringify(report) + '\\n', done));
console.log = console.info = () => {};
(async () => {
  const bytes = new Uint8Array(await require('node:stream/consumers').arrayBuffer(process.stdin));
  const pdf = await require(process.argv[1]).getDocumentProxy(bytes, { isEvalSupported: false, verbosity: 0 });
  await say({ pages: pdf.numPages });
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number).catch(() => undefined);
    const { items = [] } = (await page?.getTextContent().catch(() => undefined)) ?? {};
    await say({ text: items.map((it) => (it.str ?? '') + (it.hasEOL ? '\\n' : '')).join('') });
    page?.cleanup();
  }
})().catch((error) => say({ error: String(error?.name) })).then(() => process.exit());`;

const readers = new TaskQueue(limits.pdfReaders);
const kept = new Map<string, PdfText>();

/** One whose name or media type says PDF may have other bytes before its mark, as readers allow. */
export function isPdf(bytes: Buffer, nameOrType: string): boolean {
  const at = bytes.subarray(0, 1024).indexOf('%PDF-');
  return at === 0 || (at > 0 && /[./]pdf(;|$)/i.test(nameOrType));
}

/** A PDF's text, with a line that names each page. What it throws starts with "it". */
export async function pdfToText(bytes: Buffer, signal: AbortSignal): Promise<PdfText> {
  const hash = createHash('sha256').update(bytes).digest('hex');
  const read = async (): Promise<PdfText> => kept.get(hash) ?? textOf(await reportsOn(bytes, signal));
  const result = kept.get(hash) ?? (await readers.add(read, { signal }));
  kept.set(hash, result);
  for (const old of [...kept.keys()].slice(0, -limits.pdfsKept)) kept.delete(old);
  return result;
}

/** In a process, since a worker's memory limit leaves out buffers. It gets no environment, and can't eval. */
async function reportsOn(bytes: Buffer, signal: AbortSignal): Promise<Report[]> {
  const library = createRequire(import.meta.url).resolve('unpdf');
  const child = spawn(process.execPath, ['--disallow-code-generation-from-strings', '-e', reader, library], {
    env: {},
    cwd: '/',
    stdio: ['pipe', 'pipe', 'ignore'],
    signal,
    killSignal: 'SIGKILL',
  });
  if (!child.pid) await notSpawned(child);
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > limits.pdfTextBytes) child.kill('SIGKILL');
    else chunks.push(chunk);
  });
  child.stdin.on('error', () => {}).end(bytes);
  await once(child, 'close');
  const wholeLines = Buffer.concat(chunks).toString().split('\n').slice(0, -1);
  return wholeLines.map((line) => JSON.parse(line));
}

function textOf(reports: Report[]): PdfText {
  const { pages: count = 0, error } = reports[0] ?? {};
  if (error === 'PasswordException')
    throw new Error('it is an encrypted PDF, which needs a password. Ask the user for a copy without one.');
  if (error) throw new Error('it is a damaged PDF, or only a part of one.');
  const pages = reports.flatMap(({ text }) => text?.replaceAll('\0', '').trim() ?? []);
  const isWhole = reports.length > 0 && pages.length === count;
  const tooMuch =
    'takes more time or memory than a PDF is given. pdftotext in bash can read a range of pages';
  if (!pages.some(Boolean)) {
    throw new Error(
      isWhole
        ? 'it is a PDF with no text that can be taken out, as when it was scanned. To see a page, make an image of it with pdftoppm in bash, and read that.'
        : `it ${tooMuch}.`,
    );
  }
  const blank = pages.flatMap((text, index) => (text ? [] : [index + 1]));
  const which = described(blank.map((it) => [it, it])).replace('line', 'page');
  return {
    text: pages.map((text, index) => `[Page ${index + 1} of ${count}]\n${text && `${text}\n`}`).join(''),
    notes: [
      ...(blank.length > 0 ? [`[No text was found on ${which}, which may be blank or scanned.]`] : []),
      ...(isWhole ? [] : [`[Only ${pages.length} of its ${count} pages were read: the rest ${tooMuch}.]`]),
    ],
  };
}
