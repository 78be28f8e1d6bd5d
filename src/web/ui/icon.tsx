import type { ComponentProps, ReactNode } from 'react';

const paths = {
  sidebar: 'M2 3h12v10H2zM6 3v10',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5 14 14',
  inbox: 'M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 2h3l1-2H14',
  more: 'M3 8h1M7.5 8h1M12 8h1',
  plus: 'M8 3v10M3 8h10',
  branch: 'M4.5 2v12M11.5 5.5c0 3.5-7 2-7 5.5M11.5 2.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z',
  chevron: 'm6 4 4 4-4 4',
  up: 'M8 13V3M4 7l4-4 4 4',
  folder: 'M2 3.5h4l1.5 2H14v7H2z',
  addFolder: 'M2 3.5h4l1.5 2H14v7H2zM8 7.5v3M6.5 9h3',
  pencil: 'm3 13 .5-3L11 2.5 13.5 5 6 12.5zM9.5 4 12 6.5',
  archive: 'M2 3h12v3H2zM3 6v7h10V6M6.5 9h3',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9',
  chart: 'M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9M7 4.5h4.5v5',
  blocks: 'M2.5 2.5h4.5v4.5H2.5zM9 2.5h4.5v4.5H9zM2.5 9h4.5v4.5H2.5zM9 9h4.5v4.5H9z',
  devices: 'M12.5 5V3h-11v7.5H8M4.5 13H8M10.5 7h4v6.5h-4z',
  sliders: 'M2 5h12M2 11h12M6 3v4M10 9v4',
  keyboard: 'M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5h.1M8 6.5h.1M11.5 6.5h.1',
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}

type IconButtonProps = { icon: IconName; label: string } & ComponentProps<'button'>;

export function IconButton({ icon, label, className = '', ...button }: IconButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={`quiet icon-button ${className}`}
      aria-label={label}
      title={label}
      {...button}
    >
      <Icon name={icon} />
    </button>
  );
}
