import type { ReactNode } from 'react';
import { filesOnCard, shownPath } from '../../../client/undo/wording.ts';
import { filesOfCall } from '../../../contract/diffs.ts';
import type { Item } from '../../../contract/index.ts';
import { limits } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';
import { usePane } from '../pane.ts';
import { FileDiffs } from '../prompts/file-diffs.tsx';
import { Diff, DiffCount } from '../text/diff.tsx';
import { Fold } from '../text/fold.tsx';
import { Markdown } from '../text/markdown.tsx';
import { inPieces } from '../text/pieces.tsx';
import { ScrollingPre } from '../text/scrolling-pre.tsx';
import { visible } from '../text/visible.ts';
import { Paged } from './paged.tsx';

type Tool = NonNullable<Item['tool']>;

const looks = {
  prepared: { sign: '○', words: 'Waiting' },
  executing: { sign: '', words: 'Running' },
  completed: { sign: '✓', words: 'Done' },
  failed: { sign: '✕', words: 'Failed' },
  not_executed: { sign: '⊘', words: 'Not run' },
  unknown: { sign: '?', words: 'Outcome unknown' },
};

export function ToolCard({ item, tool, isByHand }: { item: Item; tool: Tool; isByHand: boolean }): ReactNode {
  const state = tool.status === 'completed' && tool.isError ? 'failed' : tool.status;
  const isDiffCut = (tool.diff?.length ?? 0) >= limits.itemDetailLength - 1;
  const progress = tool.status === 'executing' ? tool.progress : undefined;
  const summary = (
    <>
      <span className={state === 'executing' ? 'spinner' : 'sign'} aria-hidden>
        {looks[state].sign}
      </span>
      <b>{tool.check ? 'check' : visible(tool.name)}</b>
      <code className="clipped">{visible(tool.title || oneLine(item.text, 160))}</code>
      {tool.outside && <span className="tag">outside</span>}
      {tool.diff && !isDiffCut && <DiffCount text={tool.diff} />}
      {tool.check && state === 'completed' ? (
        <span className="tool-state">Passed</span>
      ) : (
        <span className={state === 'completed' ? 'visually-hidden' : 'tool-state'}>{looks[state].words}</span>
      )}
    </>
  );
  const output = tool.outputLength ? { name: 'output' as const, start: item.text, isCut: true } : undefined;
  return (
    <Fold
      className={`tool tool-${state}`}
      summary={summary}
      footer={<ChangedFiles tool={tool} />}
      startsOpen={isByHand || state === 'failed' || Boolean(progress || (tool.diff && state === 'completed'))}
    >
      {tool.outside && (
        <p className="hint tool-note">The outside agent's own report. Troupe did not run it.</p>
      )}
      {tool.diff ? (
        <Paged item={item} part={{ name: 'diff', start: tool.diff, isCut: isDiffCut }}>
          {(text) => <CallDiff text={text} />}
        </Paged>
      ) : (
        <ToolInput item={item} tool={tool} />
      )}
      {progress && (
        <div className="live-output">
          <ScrollingPre>{visible(progress)}</ScrollingPre>
        </div>
      )}
      {item.text && !(tool.diff && state === 'completed') && (
        <Paged item={item} part={output}>
          {(text) => <ScrollingPre className="output">{inPieces(visible(text))}</ScrollingPre>}
        </Paged>
      )}
    </Fold>
  );
}

function CallDiff({ text }: { text: string }): ReactNode {
  const files = filesOfCall(text).map(({ label, diff }) => ({ path: label, diff }));
  return files.length > 0 ? <FileDiffs files={files} /> : <Diff text={text} />;
}

function ChangedFiles({ tool }: { tool: Tool }): ReactNode {
  const { openPanel } = usePane();
  const { files, rest } = filesOnCard(tool, limits.listedFiles);
  if (files.length === 0) return null;
  return (
    <ul className="card-files" aria-label="Changed files">
      {files.map(({ path, status }) => (
        <li key={path}>
          <span className={`file-status ${status}`}>{status}</span>
          <code className="clipped">{visible(shownPath(path))}</code>
        </li>
      ))}
      {rest && (
        <li>
          <button type="button" className="link" onClick={() => openPanel('Changes')}>
            {rest}
          </button>
        </li>
      )}
    </ul>
  );
}

function ToolInput({ item, tool }: { item: Item; tool: Tool }): ReactNode {
  if (tool.input === undefined) {
    return (
      <Paged item={item} part={{ name: 'input', start: '', isCut: true }}>
        {(text) => text && <ScrollingPre className="input">{inPieces(visible(text))}</ScrollingPre>}
      </Paged>
    );
  }
  // An outside agent need not say what it gave a call.
  if (tool.outside && JSON.stringify(tool.input) === '{}') return null;
  const { plan } = Object(tool.input);
  if (tool.name === 'exit_plan_mode' && typeof plan === 'string') return <Markdown text={plan} />;
  return <ScrollingPre className="input">{inputText(tool.name, tool.input)}</ScrollingPre>;
}

/** A call's whole input: a command as it would be typed, and anything else as JSON. */
export function inputText(name: string, input: unknown): string {
  const { command, ...rest } = Object(input);
  if (name !== 'bash' || typeof command !== 'string') return visible(JSON.stringify(input ?? null, null, 2));
  const options = Object.entries(rest).map(([key, value]) => `# ${key}: ${JSON.stringify(value)}\n`);
  return visible(`${options.join('')}$ ${command}`);
}
