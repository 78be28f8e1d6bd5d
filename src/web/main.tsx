import './jitless.ts';
import './theme.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app.tsx';
import { ownDevice } from './shell/own-device.ts';

createRoot(document.getElementById('root') as HTMLElement).render(<App devices={[ownDevice()]} />);
