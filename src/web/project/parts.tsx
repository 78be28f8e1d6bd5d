import type { ReactNode } from 'react';
import { visible } from '../session/text/visible.ts';
import { Problem } from '../shell/problems.tsx';
import { faultText } from '../ui/fault.tsx';

interface GroupProps {
  title: string;
  about: ReactNode;
  actions?: ReactNode;
  /** Why it could not be read. */
  error?: Error;
  /** Said in place of its members, once it is known to have none. */
  empty?: ReactNode;
  children?: ReactNode;
}

export function Group({ title, about, actions, error, empty, children }: GroupProps): ReactNode {
  return (
    <section className="project-group" aria-label={title}>
      <header className="project-row">
        <h2>{title}</h2>
        {actions}
      </header>
      <p className="muted">{about}</p>
      <Problem error={error} />
      {empty && <p className="project-empty">{empty}</p>}
      {children}
    </section>
  );
}

interface CardProps {
  title: string;
  state?: string;
  tags?: (string | false | undefined)[];
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, state, tags = [], actions, children }: CardProps): ReactNode {
  return (
    <article className="project-card" aria-label={visible(title)}>
      <header className="project-row">
        <div>
          <h3>{visible(title)}</h3>
          {state && (
            <span className="project-state" data-tone={toneOf(state)}>
              {state.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}
            </span>
          )}
          {tags.map(
            (tag) =>
              tag && (
                <span key={tag} className="shell-tag">
                  {visible(tag)}
                </span>
              ),
          )}
        </div>
        {actions}
      </header>
      {children}
    </article>
  );
}

const tones = {
  ok: ['ready', 'loaded', 'active', 'promoted', 'enabled', 'trusted'],
  warn: ['backingOff', 'untrusted', 'needsLogin', 'hidden'],
  danger: ['failed', 'invalid', 'broken'],
  muted: ['idle', 'disabled', 'rejected', 'undecided'],
};

export function toneOf(state: string): string {
  return Object.entries(tones).find(([, states]) => states.includes(state))?.[0] ?? 'accent';
}

/** A line from a file, a model or a server, if there is one. */
export function Line({ kind, text }: { kind?: 'code' | 'fault' | 'warning'; text?: string }): ReactNode {
  if (!text) return null;
  const shown = kind === 'fault' || kind === 'warning' ? faultText(text) : visible(text);
  return <p className={kind && `project-${kind}`}>{shown}</p>;
}

/** Every character, and never as Markdown, which could hide some of what a person is about to accept. */
export function WholeText({ text }: { text: string }): ReactNode {
  return <pre className="project-text">{visible(text)}</pre>;
}
