import { type ReactNode, useEffect, useEffectEvent } from 'react';
import { Dialog } from '../ui/dialog.tsx';

const isMac = navigator.userAgent.includes('Mac');
const mod = isMac ? '⌘' : 'Ctrl';

/** Each has a modifier, so that it works while the composer has the focus. */
const shortcuts = {
  search: { keys: `${mod} K`, does: 'Search all Sessions' },
  create: { keys: `${mod} Shift O`, does: 'New Session in this Project' },
  previous: { keys: 'Alt ↑', does: 'Previous Session' },
  next: { keys: 'Alt ↓', does: 'Next Session' },
  inspector: { keys: `${mod} I`, does: 'Show or hide the inspector' },
  sidebar: { keys: `${mod} B`, does: 'Show or hide the sidebar' },
  help: { keys: `${mod} /`, does: 'This list' },
};
const arrows: Record<string, string> = { ArrowUp: '↑', ArrowDown: '↓' };

export type Shortcut = keyof typeof shortcuts;

export function keysOf(name: Shortcut): string {
  return shortcuts[name].keys;
}

function pressed({ key = '', ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  // Some layouts need Shift for the slash.
  const held = [ctrlKey && 'Ctrl', metaKey && '⌘', altKey && 'Alt', shiftKey && key !== '/' && 'Shift'];
  return [...held, arrows[key] ?? key.toUpperCase()].filter(Boolean).join(' ');
}

export function useShortcut(name: Shortcut, act: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || pressed(event) !== keysOf(name)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

const composerKeys = [
  { keys: 'Enter', does: 'Send, or queue while a turn works' },
  { keys: `${mod} Enter`, does: 'Steer the turn that works' },
  { keys: 'Shift Enter', does: 'New line' },
];

export function ShortcutsDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {[...composerKeys, ...Object.values(shortcuts)].map(({ keys, does }) => (
          <div key={keys}>
            <dt>{does}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

/** The element next to `from`, in a list that wraps around. */
export function neighbour<Each>(all: Each[], from: unknown, by: 1 | -1): Each | undefined {
  const at = all.indexOf(from as Each);
  return at < 0 ? all.at(by > 0 ? 0 : -1) : all.at((at + by) % all.length);
}
