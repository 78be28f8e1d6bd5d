import './jitless.ts';
import './theme.css';
import './ui/base.css';
import { lazy, Suspense } from 'react';
import { createRoot } from 'react-dom/client';
import { connectClient } from '../client/index.ts';
import { SessionPane } from './session/session-pane.tsx';

const Inspector = lazy(() => import('./inspector/inspector.tsx'));

const route = new URLSearchParams(location.hash.slice(1));
const client = await connectClient({ endpoint: `ws://${location.host}`, token: route.get('token') ?? '' });
const root = createRoot(document.getElementById('root') as HTMLElement);
const box = { flex: 1, minWidth: 0, display: 'grid', gridTemplate: 'minmax(0, 1fr) / minmax(0, 1fr)' };

function show(sessionId: string): void {
  root.render(
    <main key={sessionId} style={{ display: 'flex', height: '100%' }}>
      <div style={box}>
        <SessionPane client={client} sessionId={sessionId} onOpenSession={show} />
      </div>
      {route.has('inspector') && (
        <div style={box}>
          <Suspense>
            <Inspector client={client} sessionId={sessionId} />
          </Suspense>
        </div>
      )}
    </main>,
  );
}

show(route.get('session') ?? '');
