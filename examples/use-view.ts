import { useEffect, useState } from 'react';
import type { FeedStatus, ProductClient } from 'troupe/client';
import type { View } from 'troupe/contract';

type Watched = { view?: View; status?: FeedStatus; error?: Error };

export function useView(client: ProductClient, sessionId: string): Watched {
  const [watched, setWatched] = useState<Watched>({});
  useEffect(() => {
    let isWanted = true;
    const show = (change: Watched) => isWanted && setWatched((old) => ({ ...old, ...change }));
    const observing = client.sessions
      .observe(sessionId, (view) => show({ view }), { onStatus: (status) => show({ status }) })
      .catch((error) => void show({ error }));
    return () => {
      // The component may go before `observe` has resolved.
      isWanted = false;
      setWatched({});
      void observing.then((observation) => observation?.close());
    };
  }, [client, sessionId]);
  return watched;
}
