// What the Host says to move a model on. People see `text` as a notice, and the model reads `toModel`.
import { limits } from '../../contract/limits.ts';
import type { Terms } from '../../contract/terms.ts';
import { oneLine } from '../../contract/text.ts';
import type { CutReply, Repeat } from '../../machines/run-events.ts';
import { demandOf } from '../output.ts';

export interface Notice {
  text: string;
  toModel?: string;
  joinsReplies?: boolean;
}

export function goOnAfter({ cutCall, hasText }: CutReply): Notice {
  if (cutCall !== undefined) {
    const tool = oneLine(cutCall, 64) || 'a tool';
    return {
      text: `A call of ${tool} was cut at the output limit, and was not run. The model is asked to do it in parts.`,
      toModel: `Your reply reached the output limit in the middle of a call of ${tool}, so none of its tool calls was run. Do that work in several smaller calls, one a reply. For a long file, write the start, and then add to it.`,
    };
  }
  if (!hasText) {
    return {
      text: 'The model reached the output limit before it began to answer. It is asked to reason less.',
      toModel:
        'Your reply reached the output limit before you had said or done anything, and its reasoning is lost. Reason briefly this time, and take one small step.',
    };
  }
  return {
    text: 'The reply was cut at the output limit. The model is asked to go on.',
    toModel:
      'Your reply was cut at the output limit. Go on from its very last character, even in mid-word. What you write is joined to it, so repeat nothing and add no preface.',
    joinsReplies: true,
  };
}

export const askAgain: Notice = {
  text: 'The reply was empty. The model is asked again.',
  toModel: 'Your reply was empty. Go on with the work or, if it is done, tell the user the outcome.',
};

export const endedSilently: Notice = {
  text: 'The model ended without a last reply, though it was asked again. Check that the work is done.',
};

export const continued: Notice = {
  text: 'Continuing from where the last turn ended.',
  toModel:
    'Your last turn ended before it was finished, and the user asks you to go on with what they last asked for. A tool call that was stopped, or did not report back, may have taken effect: check before you repeat it.',
};

export function heldTo(command: string): Notice {
  return {
    text: `Working until this passes: ${oneLine(command, 200)}`,
    toModel: `When you stop, Troupe runs this check in the project folder. The work is done only once it passes:\n${command}`,
  };
}

export function ofTerms({ addDirs = [], outputSchema }: Terms = {}): Notice[] {
  const notices: Notice[] = [];
  if (addDirs.length > 0) {
    notices.push({
      text: `This turn may also work in: ${addDirs.join(', ')}`,
      toModel: `For this turn, the file tools treat these folders as they do the project. That does not let sandboxed commands write there.\n${addDirs.join('\n')}`,
    });
  }
  if (outputSchema) {
    const toModel = `For this turn: ${demandOf(outputSchema)}`;
    notices.push({ text: 'The final reply must meet a JSON Schema.', toModel });
  }
  return notices;
}

/** It has the schema again, which a compaction may have summed up. */
export function replyAgain(fault = '', schema: object = {}): Notice {
  return {
    text: `${fault} The model is asked again.`,
    toModel: `${fault}\nReply again. ${demandOf(schema)}`,
  };
}

export function notInPlanMode(command: string): Notice {
  return { text: `Not checked, since this is plan mode: ${oneLine(command, 200)}` };
}

export function mendAfter(failedChecks: number): Notice {
  return {
    text: `The check failed, so the model goes on (round ${failedChecks} of ${limits.checkRounds}).`,
    toModel:
      'The work is not done until that check passes, and it runs again when you stop. Mend the cause, and do not weaken or bypass the check. If you cannot make it pass, say why.',
  };
}

export function sentBackBy(objection: string): Notice {
  return {
    text: `A hook sends the model back to work: ${objection}`,
    toModel: `When you stopped, a hook of the user's said that the work is not done:\n${objection}`,
  };
}

export function warnOf({ calls, times }: Repeat): Notice {
  return {
    text: `The model has repeated ${calls} ${times} times with the same result. It is told to change course.`,
    toModel: `You have repeated ${calls} ${times} times, with the same result each time. If you keep on, you will be stopped. Try another way, or tell the user what blocks you. To wait for something, use one call that waits until it is so.`,
  };
}

export function afterLoop(advice: string | undefined): Notice {
  if (!advice) return { text: 'The model may go on.' };
  return {
    text: `The model is told: ${advice}`,
    toModel: `The user was asked about your repeated calls, and says: ${advice}`,
  };
}
