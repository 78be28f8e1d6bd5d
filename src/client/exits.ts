import { TroupeError } from '../contract/errors.ts';
import type { ExitReceipt } from '../contract/exit.ts';
import type { ClientInfo } from '../contract/methods/host.ts';
import { receiptNow } from '../machines/exit.ts';
import { isRunning } from '../system/process-identity.ts';
import { clientIdOf, readPublishedExits } from '../transport/exit-files.ts';
import { type ProfileOptions, profilePaths, readDescriptor } from '../transport/profile.ts';

/** A client's receipts, oldest first, whether or not a Host runs. It starts none, and opens no store. */
export async function readClientExits(
  options: ProfileOptions & { clientInfo: ClientInfo },
): Promise<ExitReceipt[]> {
  const clientId = clientIdOf(options.clientInfo);
  if (!clientId)
    throw new TroupeError('invalid_params', 'Give the `instanceId` and `instanceSecret` of the client.');
  const paths = profilePaths(options);
  // The Hosts are looked at first: one that is gone by then has published all that it ever will.
  const gone = (await readPublishedExits(paths, clientId)).filter(({ process }) => !isRunning(process));
  const goneHosts = new Set(gone.map(({ receipt }) => receipt.hostId));
  const current = readDescriptor(paths);
  const currentId =
    current?.startTime && isRunning({ ...current, startTime: current.startTime }) && current.hostId;
  return (await readPublishedExits(paths, clientId)).map(({ receipt }) => {
    const replacementRunning = Boolean(currentId) && currentId !== receipt.hostId;
    const isProcessGone = goneHosts.has(receipt.hostId);
    return receiptNow(receipt, { isLost: replacementRunning, isProcessGone, replacementRunning });
  });
}
