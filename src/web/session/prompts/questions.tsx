import { createElement, type ReactNode, useId, useState } from 'react';
import { answerTo, declineLabel, questionPrompt } from '../../../client/prompts.ts';
import type { InteractionResponse, Question } from '../../../contract/index.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';

interface Answer {
  picked: string[];
  own: string;
}

interface Props {
  questions: Question[];
  asker: ReactNode;
  respond(response: InteractionResponse): Promise<void>;
}

export function Questions({ questions, asker, respond }: Props): ReactNode {
  const { attempt } = usePane();
  const [given, setGiven] = useState(
    questions.map((question) => ({ question, picked: [] as string[], own: '' })),
  );
  const answers = given.map(({ question, picked, own }) =>
    answerTo(question, [...picked, own.trim()].filter(Boolean)),
  );
  return (
    <form
      className="prompt"
      aria-label="Questions"
      onSubmit={(event) => {
        event.preventDefault();
        void attempt(() => respond({ kind: 'question', answers }));
      }}
    >
      {asker}
      <div className="questions">
        {given.map((each, key) =>
          createElement(Field, {
            key,
            ...each,
            onChange: (next) => setGiven(given.with(key, { ...each, ...next })),
          }),
        )}
      </div>
      <div className="prompt-answers">
        <ActionButton action={() => respond({ kind: 'cancel' })}>{declineLabel}</ActionButton>
        <button
          type="submit"
          className="primary"
          disabled={answers.some(({ length }, at) => length === 0 && !questions[at]?.optional)}
        >
          Answer
        </button>
      </div>
    </form>
  );
}

function Field({
  question,
  picked,
  own,
  onChange,
}: Answer & { question: Question; onChange(next: Answer): void }): ReactNode {
  const name = useId();
  const { multiple } = question;
  const { choices, own: hint } = questionPrompt(question);
  function pick(choice: string, isOn: boolean): void {
    if (!multiple) onChange({ picked: [choice], own: '' });
    else onChange({ picked: isOn ? [...picked, choice] : picked.filter((other) => other !== choice), own });
  }
  return (
    <fieldset>
      <legend className="verbatim">{visible(question.question)}</legend>
      {choices.map(({ value: choice, label }) => (
        <label key={choice}>
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={name}
            checked={picked.includes(choice)}
            onChange={({ target }) => pick(choice, target.checked)}
          />
          {visible(label)}
        </label>
      ))}
      <input
        aria-label={hint}
        placeholder={hint}
        value={own}
        onChange={({ target }) => onChange({ picked: multiple ? picked : [], own: target.value })}
      />
    </fieldset>
  );
}
