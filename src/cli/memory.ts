import type { ProjectMemory } from '../client/node.ts';
import type { Note } from '../contract/methods/memory.ts';
import { type CommonOptions, registerHere, withClient } from './connect.ts';
import { hint } from './hosting/hint.ts';
import { note, safe, safeLine, write, writeJson, writeTable } from './output.ts';

export function list(options: CommonOptions): Promise<void> {
  return withMemory(options, async (memory) => {
    const [notes, proposals] = await Promise.all([memory.list(), memory.listProposals()]);
    if (options.json) return void (await writeJson(notes));
    const rows = notes.map(({ noteId, title, problem }) => [
      noteId,
      problem ? `(left out) ${problem}` : title,
    ]);
    if (rows.length > 0) await writeTable([['ID', 'FIRST LINE'], ...rows]);
    else note(`There are no notes. Write one with: ${hint('memory remember "text"')}`);
    if (proposals.length > 0)
      note(`Proposals that wait: ${proposals.length}. See: ${hint('memory proposals')}`);
  });
}

export function show(options: CommonOptions, noteId: string): Promise<void> {
  return withMemory(options, async (memory) => {
    const whole = await memory.read(noteId);
    return options.json ? writeJson(whole) : write(`${safe(whole.text)}\n`);
  });
}

export function remember(options: CommonOptions, words: string[]): Promise<void> {
  return withMemory(options, async (memory) =>
    print(options, await memory.remember({ text: words.join(' ') })),
  );
}

export function forget(options: CommonOptions, noteId: string): Promise<void> {
  return withMemory(options, (memory) => memory.forget(noteId));
}

export function proposals(options: CommonOptions): Promise<void> {
  return withMemory(options, async (memory) => {
    const waiting = await memory.listProposals();
    if (options.json) return writeJson(waiting);
    if (waiting.length === 0) return note('No proposal waits.');
    // Indented, so that no line of a proposal passes for another's fingerprint.
    await write(
      waiting.map((it) => `${it.fingerprint}\n${safe(it.text).replace(/^/gm, '    ')}\n\n`).join(''),
    );
    note(`Answer with: ${hint('memory approve|reject <fingerprint>')}`);
  });
}

export function approve(options: CommonOptions, fingerprint: string): Promise<void> {
  return withMemory(options, async (memory) => print(options, await memory.approveProposal(fingerprint)));
}

export function reject(options: CommonOptions, fingerprint: string): Promise<void> {
  return withMemory(options, (memory) => memory.rejectProposal(fingerprint));
}

function print({ json }: CommonOptions, written: Note): Promise<boolean> {
  return json ? writeJson(written) : write(`${safeLine(written.path)}\n`);
}

function withMemory(
  options: CommonOptions,
  work: (memory: ProjectMemory) => Promise<unknown>,
): Promise<void> {
  return withClient(options, async (client) => {
    await work(client.memory.forProject((await registerHere(client, options)).projectId));
  });
}
