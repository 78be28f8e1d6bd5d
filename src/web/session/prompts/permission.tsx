import { type ReactNode, useState } from 'react';
import { filesShown, inputShown, isAboutSetUp, permissionPrompt } from '../../../client/prompts.ts';
import type { Decision, PermissionOptions } from '../../../contract/interaction.ts';
import { Diff } from '../text/diff.tsx';
import { Markdown } from '../text/markdown.tsx';
import { visible } from '../text/visible.ts';
import { inputText } from '../transcript/tool-card.tsx';
import { type Answering, Answers } from './answers.tsx';
import { FileDiffs } from './file-diffs.tsx';

interface Props {
  options: PermissionOptions;
  answering: Answering;
}

export function Permission({ options, answering }: Props): ReactNode {
  const { toolName, input, path, diff, plan } = options;
  const [typed, setTyped] = useState('');
  const prompt = permissionPrompt(options);
  const title = visible(prompt.title);
  const { rejectWithReason, allowWithNote } = prompt;
  const why = allowWithNote ? 'A note, or what should change' : rejectWithReason?.question;
  const approval = options.subject === 'workflow_step' ? options.input : undefined;
  const files = filesShown(options);
  const text = typed.trim() || undefined;
  const decide = (decision: Decision, isTextSent = false): void =>
    answering.respond({ kind: 'permission', decision }, isTextSent);
  const reject = (): void => decide({ type: 'reject', reason: text }, true);
  const allow = (): void =>
    allowWithNote ? decide({ type: 'allow_once', note: text }, true) : decide(prompt.allow.value);
  return (
    <section className="prompt" aria-label={title}>
      {answering.asker}
      <h2>{title}</h2>
      {plan === undefined && <p className="prompt-reason">{visible(options.reason)}</p>}
      {path && files.length === 0 && <code className="prompt-path">{visible(path)}</code>}
      <div className="prompt-subject">
        {plan !== undefined ? (
          <Markdown text={plan} />
        ) : files.length > 0 ? (
          <FileDiffs files={files} />
        ) : diff ? (
          <Diff text={diff} />
        ) : isAboutSetUp(options) ? (
          <pre>{visible(inputShown(options))}</pre>
        ) : (
          <pre>{approval ? visible(approval.prompt) : inputText(toolName, input)}</pre>
        )}
      </div>
      {approval?.tools && (
        <span className="hint">Its tools: {visible(approval.tools.join(', ')) || 'none'}</span>
      )}
      <Answers answering={answering}>
        {prompt.grants.map(({ label, choices }) => (
          <fieldset key={label} className="grant" aria-label={visible(label)}>
            <span>{visible(label)}</span>
            {choices.map(({ value, label, shortLabel }) => (
              <button type="button" key={shortLabel} title={visible(label)} onClick={() => decide(value)}>
                {shortLabel}
              </button>
            ))}
          </fieldset>
        ))}
        <form
          className="prompt-answers"
          onSubmit={(event) => {
            event.preventDefault();
            // With a note on a plan, Enter could mean either answer.
            if (text && !allowWithNote) reject();
          }}
        >
          {why && (
            <input
              aria-label={`${why} (optional)`}
              placeholder={`${why} (optional)`}
              value={typed}
              onChange={({ target }) => {
                setTyped(target.value);
                answering.onType(target.value.trim());
              }}
            />
          )}
          <button type="button" onClick={reject}>
            {prompt.reject.label}
          </button>
          <button type="button" className="primary" onClick={allow}>
            {prompt.allow.label}
          </button>
        </form>
      </Answers>
    </section>
  );
}
