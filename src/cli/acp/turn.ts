import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import { type Callable, readCallables, slashLineOf } from '../../client/callable.ts';
import { findCommand, runCommand, type SlashCommand } from '../../client/commands/table.ts';
import { refuseUnknown } from '../../client/commands/unknown.ts';
import type { ProductClient } from '../../client/node.ts';
import { type Image, imageTypes } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { InputReceipt } from '../../contract/input.ts';
import { hasEnded, type Run } from '../../contract/run.ts';
import type { View } from '../../contract/view.ts';
import { Interrupted } from '../exit.ts';
import { insist, takeBack, waitsAs } from '../waiting.ts';
import { invalid, stopReasonOf } from './errors.ts';
import { editorFace } from './face.ts';
import type { EditorSession } from './mirror.ts';

/** One prompt of the editor's, from its submission until the editor has been shown all of its Run. */
export class Turn {
  private readonly inputId = randomUUID();
  /** The Run that a `/continue` goes on from. It is kept, so that a repeat asks for the same. */
  private continues?: string;
  private readonly cancelled = new AbortController();
  /** A built-in command is no Input. It gives how it ended, unless it started a Run. */
  private readonly submitted: Promise<InputReceipt | StopReason>;

  constructor(
    private readonly client: ProductClient,
    readonly mirror: EditorSession,
    prompt: ContentBlock[],
    prepare: () => Promise<void>,
  ) {
    mirror.ownInputs.add(this.inputId);
    this.submitted = this.submit(inputOf(prompt), prepare);
  }

  end(): Promise<StopReason> {
    return this.mirror.unlessLost(this.follow());
  }

  async cancel(): Promise<void> {
    this.cancelled.abort();
    const accepted = await this.submitted;
    if (typeof accepted !== 'string') await takeBack(this.client, accepted);
  }

  async isIn(runId: string): Promise<boolean> {
    if (this.continues) {
      const accepted = await this.submitted;
      return typeof accepted !== 'string' && accepted.runId === runId;
    }
    return (await this.client.inputs.read(this.mirror.sessionId, this.inputId))?.runId === runId;
  }

  private async submit(
    input: ReturnType<typeof inputOf>,
    prepare: () => Promise<void>,
  ): Promise<InputReceipt | StopReason> {
    const { client, inputId } = this;
    const { sessionId } = this.mirror;
    const line = slashLineOf(input.text);
    const readProject = async (): Promise<string> => (await client.sessions.read(sessionId)).projectId;
    const readOwn = async (): Promise<Callable[]> => readCallables(client, await readProject());
    const command = line && (await insist(() => findCommand(line, readOwn)));
    if (command) {
      if (input.attachments.length > 0) throw invalid(`/${command.name} takes no images.`);
      await insist(prepare);
      return this.run(command, line.args);
    }
    return insist(async () => {
      await prepare();
      if (line) await refuseUnknown(client, await readProject(), line, 'editor');
      // `after_run` gives the Input a Run of its own, where the default would join another client's.
      return client.inputs.submit({ sessionId, inputId, ...input, delivery: 'after_run' });
    });
  }

  /** Cancelling ends the turn and takes back a menu. Work that the command has started goes on. */
  private async run(command: SlashCommand, argument: string): Promise<InputReceipt | StopReason> {
    const { signal } = this.cancelled;
    if (signal.aborted) return 'cancelled';
    let continued: Promise<InputReceipt> | undefined;
    const overrides = {
      continue: () => {
        continued = insist(() => this.continueRun());
        return continued;
      },
    };
    const face = { ...editorFace(this.client, this.mirror, signal), overrides };
    try {
      await Promise.race([runCommand(command, face, argument), once(signal, 'abort')]);
    } catch (error) {
      if (!(error instanceof Interrupted || signal.aborted)) throw error;
    }
    return continued ?? (signal.aborted ? 'cancelled' : 'end_turn');
  }

  /** Its Run starts at once, so it is followed and stopped as that of a delivered Input is. */
  private async continueRun(): Promise<InputReceipt> {
    const { client, inputId } = this;
    const { sessionId, shown } = this.mirror;
    this.continues ??= shown?.runs.at(-1)?.runId;
    if (!this.continues) throw invalid('This Session has no turn to continue.');
    const { runId } = await client.runs.continue({ sessionId, runId: this.continues, requestId: inputId });
    return { sessionId, inputId, delivery: 'immediate', state: 'submitted', runId };
  }

  private async follow(): Promise<StopReason> {
    const { client, mirror, inputId } = this;
    const waits = waitsAs(inputId);
    let view = mirror.shown;
    const outcome = await this.submitted;
    if (typeof outcome === 'string') return outcome;
    let accepted = outcome;
    while (waits(accepted)) {
      view = await mirror.until((next) => next !== view && !next.queue.some(waits));
      accepted = (await client.inputs.read(mirror.sessionId, inputId)) ?? accepted;
    }
    if (accepted.runId) {
      const run = await client.runs.await(accepted.runId);
      await mirror.until((next) => showsEndOf(run, next));
      return stopReasonOf(run);
    }
    if (accepted.state !== 'queued') return 'cancelled';
    // Left parked, it would run unasked whenever somebody resumed the Session.
    await takeBack(client, accepted);
    throw new TroupeError('conflict', 'The turn ahead of this prompt did not complete. Send it again.');
  }
}

function showsEndOf(run: Run, { runs }: View): boolean {
  return runs.some((other) => (other.runId === run.runId ? hasEnded(other) : other.startedAt > run.since));
}

function inputOf(prompt: ContentBlock[]): { text: string; attachments: Image[] } {
  const parts = prompt.map(partOf);
  return {
    text: parts.filter((part) => typeof part === 'string').join('\n'),
    attachments: parts.filter((part) => typeof part !== 'string'),
  };
}

function partOf(block: ContentBlock): string | Image {
  if (block.type === 'text') return block.text;
  if (block.type === 'image') return { mediaType: block.mimeType, data: block.data };
  if (block.type === 'resource_link') return pathOfUri(block.uri);
  if (block.type !== 'resource') throw invalid(`Troupe takes text and images, not ${block.type}.`);
  const { resource } = block;
  if ('text' in resource)
    return `<resource from=${JSON.stringify(pathOfUri(resource.uri))}>\n${resource.text}\n</resource>`;
  if (resource.mimeType && imageTypes.includes(resource.mimeType))
    return { mediaType: resource.mimeType, data: resource.blob };
  throw invalid(`${resource.uri} is neither text nor an image. Name its path instead.`);
}

/** The tools take paths. A fragment names the lines that were selected. */
function pathOfUri(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    // It is no file of this machine, or is not encoded as a URL should be.
    return uri;
  }
}
