import { connectClient, type ProductClient } from '../../client/node.ts';
import type { TroupeError } from '../../contract/errors.ts';
import { ReadingHost } from '../../host/reading-host.ts';
import { inProcessTransport } from '../../transport/in-process.ts';
import type { ProfileOptions } from '../../transport/profile.ts';

/** Does a command's work on the store as it lies, since `cause` keeps any Host from starting. */
export async function readWithoutHost<Result>(
  { profile }: ProfileOptions,
  cause: TroupeError,
  work: (client: ProductClient) => Promise<Result>,
): Promise<Result> {
  const host = await ReadingHost.open({ profile, keychain: true }, cause);
  try {
    const client = await connectClient({ transport: inProcessTransport(host.accept), env: process.env });
    return await work(client).finally(() => client.disconnect());
  } finally {
    await host.close();
  }
}
