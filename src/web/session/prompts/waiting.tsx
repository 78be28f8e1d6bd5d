import { type ReactNode, useLayoutEffect, useRef } from 'react';
import type { Interaction } from '../../../contract/index.ts';
import { Prompt } from './prompt.tsx';

/** The prompts, each at its full height, under `children`. They scroll as one, from the start of the first. */
export function Waiting({ prompts, children }: { prompts: Interaction[]; children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const firstId = prompts[0]?.requestId;
  useLayoutEffect(() => {
    if (firstId) box.current?.querySelector('.prompt')?.scrollIntoView({ block: 'start' });
  }, [firstId]);
  return (
    <div ref={box} className="waiting">
      {children}
      {prompts.map((interaction) => (
        <Prompt key={interaction.requestId} interaction={interaction} />
      ))}
    </div>
  );
}
