import { type ReactNode, useState } from 'react';
import type { Project } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { IconButton } from '../ui/icon.tsx';
import { WithDevice } from './device-context.tsx';
import type { Device } from './devices/registry.ts';
import { DeviceLabel } from './devices/status.tsx';
import { DirectoryPicker } from './directory-picker.tsx';
import { ProjectGroup } from './project-group.tsx';
import { hrefOf } from './route.ts';

interface GroupsProps {
  devices: Device[];
  archived: boolean;
}

export function ByDevice({ devices, archived }: GroupsProps): ReactNode {
  return devices.map((device) => (
    <section key={device.id} className="device" aria-label={device.name} data-lost={!device.isConnected}>
      <DeviceHeader device={device} />
      <WithDevice device={device}>
        {device.listing?.projects.length === 0 && <p className="sidebar-empty">No Projects yet</p>}
        {device.listing?.projects.map((project) => (
          <ProjectGroup key={`${project.projectId} ${archived}`} project={project} archived={archived} />
        ))}
      </WithDevice>
    </section>
  ));
}

/** Projects of one name are one group, with a part for each Device. The Devices themselves come last. */
export function ByProject({ devices, archived }: GroupsProps): ReactNode {
  const groups = new Map<string, { device: Device; project: Project }[]>();
  for (const device of devices) {
    for (const project of device.listing?.projects ?? [])
      groups.set(project.displayName, [...(groups.get(project.displayName) ?? []), { device, project }]);
  }
  return (
    <>
      {[...groups]
        .sort(([a], [b]) => a.localeCompare(b))
        .map(([name, parts]) => (
          <section key={name} className="namesakes" aria-label={name}>
            <h2 className="shell-clip">{visible(name)}</h2>
            {parts.map(({ device, project }) => (
              <div key={`${device.id} ${project.projectId} ${archived}`} data-lost={!device.isConnected}>
                <WithDevice device={device}>
                  <ProjectGroup project={project} archived={archived} isNamedByDevice />
                </WithDevice>
              </div>
            ))}
          </section>
        ))}
      <div className="sidebar-roll">
        {devices.map((device) => (
          <DeviceHeader key={device.id} device={device} />
        ))}
      </div>
    </>
  );
}

function DeviceHeader({ device }: { device: Device }): ReactNode {
  const [isPicking, setPicking] = useState(false);
  return (
    <header className="device-header">
      <h2>
        <a className="device-label" href={hrefOf({ device: device.id })}>
          <DeviceLabel device={device} />
        </a>
      </h2>
      <WithDevice device={device}>
        <IconButton icon="addFolder" label="Add a Project" onClick={() => setPicking(true)} />
        {isPicking && <DirectoryPicker onClose={() => setPicking(false)} />}
      </WithDevice>
    </header>
  );
}
