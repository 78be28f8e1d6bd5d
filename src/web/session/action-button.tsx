import { type ComponentProps, type ReactNode, useState } from 'react';
import { usePane } from './pane.ts';

type Props = ComponentProps<'button'> & { action(): Promise<unknown> };

/** Acts once at a time, and shows its failure. */
export function ActionButton({ action, disabled, ...rest }: Props): ReactNode {
  const { attempt } = usePane();
  const [isActing, setActing] = useState(false);
  async function act(): Promise<void> {
    setActing(true);
    await attempt(action);
    setActing(false);
  }
  return <button type="button" disabled={disabled || isActing} onClick={act} {...rest} />;
}
