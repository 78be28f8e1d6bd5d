import type { SnapshotFrom } from 'xstate';
import type { ExitReceipt } from '../contract/exit.ts';
import { contextOf, exitMachine } from '../machines/exit.ts';
import type { ClientCore } from './core.ts';
import { Mirror, type RemoteActor } from './remote-actor.ts';

export type ExitSnapshot = SnapshotFrom<typeof exitMachine>;

/** An Exit belongs to no Session, so the Host tells its client directly; after a gap it is read again. */
export async function followExit(core: ClientCore, requestId: string): Promise<RemoteActor<ExitSnapshot>> {
  let mirror: Mirror<ExitSnapshot> | undefined;
  // A notification supersedes a read that is still on its way.
  let turn = 0;

  function show(receipt: ExitReceipt): void {
    if (receipt.requestId !== requestId) return;
    turn++;
    const snapshot = exitMachine.resolveState({ value: receipt.state, context: contextOf(receipt) });
    if (mirror) mirror.publish(snapshot);
    else mirror = new Mirror(snapshot);
    if (snapshot.status === 'done') close();
  }

  async function read(): Promise<void> {
    const mine = turn;
    const receipt = await core.call('lifecycle.readExit', { requestId });
    if (mine === turn) show(receipt);
  }

  function close(): void {
    core.exitListeners.delete(show);
    link.unsubscribe();
    mirror?.complete();
  }

  core.exitListeners.add(show);
  const link = core.connection.remote.subscribe((connection) => {
    if (connection.matches('connected')) read().catch(close);
    else if (connection.matches('disconnected')) close();
  });
  await read().catch((error) => {
    close();
    throw error;
  });
  return (mirror as Mirror<ExitSnapshot>).actor(close);
}
