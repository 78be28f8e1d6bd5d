import type { ComponentProps, ReactNode } from 'react';

/** Text that may be larger than its box. */
export function ScrollingPre(props: ComponentProps<'pre'>): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
  return <pre tabIndex={0} {...props} />;
}
