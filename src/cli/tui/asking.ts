import type { ProductClient } from '../../client/node.ts';
import {
  askInTurn,
  type Choice,
  declineLabel,
  filesShown,
  inputShown,
  isAboutSetUp,
  permissionPrompt,
  questionPrompt,
} from '../../client/prompts.ts';
import type {
  Decision,
  Interaction,
  InteractionResponse,
  PermissionOptions,
  Question,
} from '../../contract/interaction.ts';
import { Interrupted } from '../exit.ts';
import { safeLine } from '../output.ts';
import { code } from './draw/code.ts';
import { markdown } from './draw/markdown.ts';
import { colors, hang, plain, wrap } from './draw/text.ts';
import { diffLines, hunksOf } from './draw/tool.ts';
import { Picker, type PickerMenu } from './picker.ts';

const { bold, cyan, yellow } = colors;

/** One pending Interaction, put to the person. It lasts for as long as the view has it. */
export class Asking {
  picker?: Picker;
  /** Whether `subject` is in the scrollback, for want of room under it. */
  isPrinted = false;
  private question?: Question;
  /** What was typed for the answer that is being put together. */
  private typed: string[] = [];
  private drawn?: { width: number; lines: string[] };

  constructor(
    readonly interaction: Interaction,
    private readonly changed: () => void,
    /** In place of its own picker, where the person went to it from the inbox. */
    private readonly pickElsewhere?: <Value>(offer: PickerMenu<Value>) => Promise<Value[]>,
  ) {}

  /** Resolves with whether this answer was the one that counted. It is sent now or never, and else `putBack` gets its text. */
  async answer(client: ProductClient, putBack: (text: string) => void): Promise<boolean> {
    const { interaction } = this;
    const response: InteractionResponse =
      interaction.kind === 'permission'
        ? { kind: 'permission', decision: await this.decide(interaction.options) }
        : await this.answerAll(interaction.options.questions);
    const text = this.takeTyped();
    let accepted = false;
    try {
      ({ accepted } = await client.interactions.respond(interaction.requestId, response));
      return accepted;
    } finally {
      if (text && (!accepted || response.kind === 'cancel')) putBack(text);
    }
  }

  /** All that was typed and not sent. */
  takeTyped(): string {
    return [...this.typed.splice(0), this.picker?.filter.text].filter(Boolean).join('\n');
  }

  /** All that is asked about, never shortened. */
  subject(width: number): string[] {
    if (this.drawn?.width !== width) {
      const { interaction, question } = this;
      const lines =
        interaction.kind === 'permission'
          ? callLines(interaction.options, width - 2)
          : wrap(plain(question?.question ?? ''), width - 2).map((line) => bold(line));
      const asker = interaction.agent
        ? wrap(cyan(`${safeLine(interaction.agent.actorPath)} asks`), width - 2)
        : [];
      this.drawn = { width, lines: ['', ...hang(yellow('┃ '), [...asker, ...lines], yellow('┃ '))] };
    }
    return this.drawn.lines;
  }

  private async decide(options: PermissionOptions): Promise<Decision> {
    const { allow, grants, reject, rejectWithReason, allowWithNote } = permissionPrompt(options);
    const choices: Choice<Decision | 'reason' | 'note'>[] = [
      allow,
      reject,
      ...(rejectWithReason ? [{ value: 'reason' as const, label: rejectWithReason.label }] : []),
      ...(allowWithNote ? [{ value: 'note' as const, label: allowWithNote.label }] : []),
      ...grants.flatMap((grant) => grant.choices),
    ];
    for (;;) {
      const [decision] = await this.pick({ title: '', choices, isUnasked: true });
      if (typeof decision === 'object') return decision;
      const asked = decision === 'note' ? allowWithNote : rejectWithReason;
      const text = asked && (await this.askText(asked.question));
      if (text)
        return decision === 'note' ? { type: 'allow_once', note: text } : { type: 'reject', reason: text };
    }
  }

  private answerAll(questions: Question[]): Promise<InteractionResponse> {
    return askInTurn(questions, (question, at) => {
      [this.question, this.drawn, this.isPrinted] = [question, undefined, false];
      return this.answerOne(question, questions.length > 1 ? `${at + 1} of ${questions.length}` : '');
    });
  }

  private async answerOne(question: Question, title: string): Promise<string[] | undefined> {
    const { multiple } = question;
    const prompt = questionPrompt(question);
    const [own, none] = [Symbol('own'), Symbol('none')];
    const offered = [
      ...prompt.choices,
      { value: own, label: prompt.own },
      { value: none, label: declineLabel },
    ];
    for (;;) {
      const picked = await this.pick<string | symbol>({ title, choices: offered, multiple, isUnasked: true });
      if (picked.includes(none)) return undefined;
      const given = picked.filter((value) => typeof value === 'string');
      if (!picked.includes(own)) return given;
      const text = await this.askText('Your answer');
      if (text) return [...given, text];
    }
  }

  /** Gives nothing if the person goes back to the choices. */
  private async askText(title: string): Promise<string | undefined> {
    try {
      const given = await this.pick({ title, choices: [], typed: (text) => ({ value: text, label: text }) });
      this.typed.push(...given);
      return given[0];
    } catch (error) {
      if (error instanceof Interrupted) return undefined;
      throw error;
    }
  }

  private pick<Value>(offer: PickerMenu<Value>): Promise<Value[]> {
    if (this.pickElsewhere) return this.pickElsewhere(offer);
    const picker = new Picker(offer);
    this.picker = picker as Picker;
    this.changed();
    return picker.chosen.finally(() => {
      this.picker = undefined;
    });
  }
}

function callLines(options: PermissionOptions, width: number): string[] {
  const { subject, toolName, path, diff, plan = '', reason } = options;
  const why = wrap(plain(reason), width).map((line) => yellow(line));
  if (subject === 'plan') return [bold('The plan'), '', ...markdown(plan, width), '', ...why];
  if (subject === 'workflow_step') return [...wrap(plain(inputShown(options)), width), '', ...why];
  const title =
    subject === 'tool_call'
      ? `${bold(safeLine(toolName))} ${safeLine(path ?? '')}`
      : bold(permissionPrompt(options).title);
  const files = filesShown(options).flatMap((it) => [
    '',
    ...wrap(bold(safeLine(it.path)), width),
    ...(it.diff ? diffLines(it.diff, width) : []),
  ]);
  if (files.length > 0) return [...wrap(title, width), ...files, '', ...why];
  const language = isAboutSetUp(options) ? '' : toolName === 'bash' ? 'bash' : 'json';
  const body = diff ? diffLines(hunksOf(diff), width) : code(inputShown(options), language, width);
  return [...wrap(title, width), ...body, '', ...why];
}
