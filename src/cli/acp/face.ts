// An editor's side of the slash commands, which are in `client/commands/`.
import type { EditorFace, Menu } from '../../client/commands/face.ts';
import { plainReport } from '../../client/commands/reports.ts';
import { newId } from '../../client/new-id.ts';
import type { ProductClient } from '../../client/node.ts';
import type { Question } from '../../contract/interaction.ts';
import type { View } from '../../contract/view.ts';
import { Interrupted } from '../exit.ts';
import { forScreen } from '../hosting/hint.ts';
import { askQuestions } from './ask.ts';
import { invalid } from './errors.ts';
import type { EditorSession } from './mirror.ts';
import { fenced } from './tool-call.ts';

/** A menu is put as a model's question is. `signal` takes it back, and the command then ends with `Interrupted`. */
export function editorFace(client: ProductClient, mirror: EditorSession, signal: AbortSignal): EditorFace {
  const { sessionId } = mirror;
  const asker = mirror.asker(signal);

  async function ask(question: Question): Promise<string[]> {
    if (signal.aborted) throw new Interrupted();
    const response = await askQuestions({ sessionId, toolCall: { toolCallId: newId() } }, [question], asker);
    if (response?.kind !== 'question' || signal.aborted) throw new Interrupted();
    return response.answers.flat();
  }

  async function askText(question: string): Promise<string> {
    if (!asker.hasForms)
      throw invalid(`This editor has no form to ask in, so type the answer after the command. ${question}`);
    const text = (await ask({ question })).join('').trim();
    if (!text) throw new Interrupted();
    return text;
  }

  /** The answer is a label, so each is numbered to tell two alike apart. */
  async function pick<Value>({ title, choices, current }: Menu<Value>, multiple: boolean): Promise<Value[]> {
    const labels = choices.map(({ value, label, hint }, at) => {
      const notes = [hint, current !== undefined && value === current && 'in use'].filter(Boolean);
      return `${at + 1}. ${label}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
    });
    const given = await ask({ question: title, choices: labels, multiple });
    return choices.filter((_, at) => given.includes(labels[at] as string)).map(({ value }) => value);
  }

  async function choose<Value>(menu: Menu<Value>): Promise<Value> {
    const { title, typed } = menu;
    const choices = menu.choices.map((choice) => ({ ...choice, value: async () => choice.value }));
    const current = choices[menu.choices.findIndex(({ value }) => value === menu.current)]?.value;
    if (typed && asker.hasForms)
      choices.push({ label: 'Type something else', value: async () => typed(await askText(title)).value });
    const [chosen] = await pick({ title, choices, current }, false);
    if (!chosen) throw new Interrupted();
    return chosen();
  }

  return {
    kind: 'editor',
    client,
    sessionId,
    requestId: newId(),
    view: () => mirror.shown as View,
    until: (holds) => mirror.until(holds),
    say: (text) => asker.notify(forScreen(text, 'editor')),
    show(report) {
      const { title, text } = plainReport(report);
      asker.notify(text ? `${title}\n${fenced(text)}` : title);
    },
    showProgress: (text) => void (text && asker.notify(text)),
    cancellable: (_, work) => work(signal),
    choose,
    chooseSome: (menu) => pick(menu, true),
    askText,
    // The protocol has no way to write in the editor's own field.
    putBack: (text) => asker.notify(`Your text, to send again:\n${fenced(text)}`),
  };
}
