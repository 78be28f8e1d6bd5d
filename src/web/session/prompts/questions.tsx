import { createElement, type ReactNode, useId, useState } from 'react';
import { answerTo, declineLabel, questionPrompt } from '../../../client/prompts.ts';
import type { Question } from '../../../contract/index.ts';
import { visible } from '../text/visible.ts';
import { type Answering, Answers } from './answers.tsx';

interface Answer {
  picked: string[];
  own: string;
}

interface Props {
  questions: Question[];
  answering: Answering;
}

export function Questions({ questions, answering }: Props): ReactNode {
  const [given, setGiven] = useState(
    questions.map((question) => ({ question, picked: [] as string[], own: '' })),
  );
  const answers = given.map(({ question, picked, own }) =>
    answerTo(question, [...picked, own.trim()].filter(Boolean)),
  );
  function change(next: typeof given): void {
    setGiven(next);
    answering.onType(next.flatMap(({ own }) => own.trim() || []).join('\n'));
  }
  return (
    <form
      className="prompt"
      aria-label="Questions"
      onSubmit={(event) => {
        event.preventDefault();
        answering.respond({ kind: 'question', answers }, true);
      }}
    >
      {answering.asker}
      <div className="questions">
        {given.map((each, key) =>
          createElement(Field, {
            key,
            ...each,
            onChange: (next) => change(given.with(key, { ...each, ...next })),
          }),
        )}
      </div>
      <Answers answering={answering}>
        <div className="prompt-answers">
          <button type="button" onClick={() => answering.respond({ kind: 'cancel' }, false)}>
            {declineLabel}
          </button>
          <button
            type="submit"
            className="primary"
            disabled={answers.some(({ length }, at) => length === 0 && !questions[at]?.optional)}
          >
            Answer
          </button>
        </div>
      </Answers>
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
      <legend>{visible(question.question)}</legend>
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
