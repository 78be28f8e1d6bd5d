import type { ProductClient } from '../../client/node.ts';
import type { View } from '../../contract/view.ts';
import { safeLine } from '../output.ts';
import { Conversation } from './conversation.ts';
import { clip, colors } from './draw/text.ts';
import { type Listener, Shown } from './shown.ts';

/** An agent's transcript, on the screen for a while. Its Session stays watched, so its prompts still come. */
export class Visit extends Shown {
  readonly actorPath: string;

  constructor(client: ProductClient, agent: { actorPath: string; sessionId: string }, listener: Listener) {
    super(client, agent.sessionId, listener, true);
    this.actorPath = agent.actorPath;
  }

  protected override begin(view: View): Conversation {
    this.scrollback.heading = (width) => [clip(`${colors.bold('Agent')} ${safeLine(this.actorPath)}`, width)];
    return new Conversation(this.client, view, this.scrollback);
  }
}
