import './jitless.ts';
import './theme.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app.tsx';
import { acceptLinks } from './shell/devices/invitation.ts';
import { startDevices } from './shell/devices/registry.ts';

acceptLinks();
void startDevices().then(() => createRoot(document.getElementById('root') as HTMLElement).render(<App />));
