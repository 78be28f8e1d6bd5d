import { type ReactNode, useState } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { Icon, IconButton, type IconName } from '../ui/icon.tsx';

const isTouch = matchMedia('(pointer: coarse)').matches;

interface Action {
  icon: IconName;
  label: string;
  act(): void;
}

/** What can be done to a Session, the gravest last. A finger gets them in a list, with names and room between them. */
export function SessionMenu({ actions }: { actions: Action[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!isTouch)
    return actions.map(({ act, ...named }) => <IconButton key={named.icon} {...named} onClick={act} />);
  return (
    <>
      <IconButton icon="more" label="More" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title="This Session" onClose={() => setOpen(false)}>
          <div className="session-menu">
            {actions.map(({ icon, label, act }) => (
              <button
                key={icon}
                type="button"
                onClick={() => {
                  setOpen(false);
                  act();
                }}
              >
                <Icon name={icon} />
                {label}
              </button>
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
