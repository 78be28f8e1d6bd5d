import type { App } from '../app.ts';
import type { Frame, Size } from '../screen.ts';
import { visitFooter, workflowLines } from './agents.ts';
import { choiceLines, field, type Part, pickerPart, stack } from './controls.ts';
import { draftNotes } from './draft.ts';
import { activityLines, footer, waitLine } from './status.ts';
import { clip, colors, rowsOf } from './text.ts';

const { dim, yellow } = colors;

/** Besides a prompt's choices: a gap, their count, their keys, and the editor with its rules and footer. */
const promptFrameRows = 7;

/** The next frame. It takes what is finished from the App, so each frame must be drawn. */
export function frameOf(app: App, { columns, rows }: Size, isLast = false): Frame {
  const { onScreen: shown, asking } = app;
  // The last column and the last row stay free, so that the terminal never wraps or scrolls by itself.
  const [width, height] = [Math.max(10, columns - 1), Math.max(1, rows - 1)];
  if (app.pager && !isLast) {
    const live = app.pager.lines(shown, width, rows, Boolean(asking?.picker || app.menu));
    return { clear: false, finished: [], live, isOverlay: true };
  }
  const controls = controlsOf(app, width, height);
  const { clear, isAnew, lines: printed } = shown.scrollback.take(width, height);
  const open = shown.conversation?.draw(width, isAnew, printed.length > 0) ?? { finished: [], live: [] };
  const finished = [...printed, ...open.finished];

  // A prompt stands in place of the calls that wait for it.
  if (!asking?.picker || app.menu)
    return fit({ clear, finished }, stack(rowsOf(open.live, width), controls), height);
  const subject = asking.subject(width);
  // What is to be allowed is never cut, so where it does not fit it goes to the scrollback.
  const wasPrinted = asking.isPrinted && !clear;
  asking.isPrinted = wasPrinted || subject.length + controls.lines.length > height;
  if (!asking.isPrinted) return fit({ clear, finished }, stack(subject, controls), height);
  return fit({ clear, finished: wasPrinted ? finished : finished.concat(subject) }, controls, height);
}

function controlsOf(app: App, width: number, height: number): Part {
  const { shown, visit, menu, completion, editor, hint } = app;
  const prompt = app.asking?.picker;
  const listHeight = Math.max(2, Math.min(10, height - 14));
  const rule = [dim('─'.repeat(width))];
  const progress = shown.status === 'live' ? workflowLines(shown.view, width) : [];
  const waits = app.waits.map(({ text }) => waitLine(text, width));
  const all = [...activityLines(app.onScreen, width), ...progress, ...waits];
  // Todos and the queue must not push what is asked, or its choices, off a small window.
  const asked = prompt && !menu ? (app.asking?.subject(width).length ?? 0) + listHeight + promptFrameRows : 0;
  const activity = asked && shown.status === 'live' ? all.slice(0, Math.max(1, height - asked)) : all;
  const foot = [
    hint ? yellow(clip(`  ${hint}`, width)) : visit ? visitFooter(visit, width) : footer(shown, width),
    ...(app.isConnected ? app.inboxMark.lines(shown.id, width) : []),
  ];
  const modal = menu ?? (prompt?.offer.isUnasked ? undefined : prompt);
  if (modal) return stack([''], activity, rule, pickerPart(modal, width, listHeight), rule, foot);

  return stack(
    prompt ? stack([''], pickerPart(prompt, width, listHeight, editor.draft.text !== '')) : [''],
    activity,
    rule,
    field(editor.layout(width - 2), Math.max(1, Math.floor(height / (prompt ? 8 : 3)))),
    draftNotes(editor, width),
    rule,
    completion.choices.length > 0 ? choiceLines(completion.choices, completion.at, width, listHeight) : foot,
  );
}

/** Where the live lines are too many for the window, their top goes. */
function fit(past: Pick<Frame, 'clear' | 'finished'>, { lines, cursor }: Part, height: number): Frame {
  const over = Math.max(0, lines.length - height);
  return {
    ...past,
    live: lines.slice(over),
    cursor: cursor && { x: cursor.x, y: Math.max(0, cursor.y - over) },
  };
}
