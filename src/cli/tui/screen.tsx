import { Box, type Instance, render, Static, Text, useCursor } from 'ink';
import type { ReactNode } from 'react';

export interface Size {
  columns: number;
  rows: number;
}

export interface Frame {
  /** All that was printed before is to go. */
  clear: boolean;
  /** Lines that go to the terminal's own scrollback, once. */
  finished: string[];
  /** Lines that each frame replaces. They must be fewer than the window's rows. */
  live: string[];
  cursor?: { x: number; y: number };
}

const frameMs = 16;
const clearAll = '\x1b[2J\x1b[3J\x1b[H';

/** Draws `frameOf` soon after each `invalidate`, between `start` and `close`. */
export function openScreen(
  frameOf: (size: Size) => Frame,
): Record<'start' | 'invalidate' | 'close', () => void> {
  let ink: Instance | undefined;
  let timer: NodeJS.Timeout | undefined;
  let printed: string[] = [];
  let last = { at: 0, live: '' };

  function draw({ clear, finished, live, cursor }: Frame): void {
    const shown = JSON.stringify([live, cursor]);
    if (finished.length === 0 && shown === last.live) return;
    if (clear) process.stdout.write(clearAll);
    // Static reads only past the old length, so the text before it need not be kept.
    if (finished.length > 0) printed = [...printed.map(() => ''), finished.map(orSpace).join('\n')];
    ink?.rerender(<Screen printed={printed} live={live} cursor={cursor} />);
    last = { at: performance.now(), live: shown };
  }

  const next = (): Frame =>
    frameOf({ columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 });

  function invalidate(): void {
    if (!ink) return;
    timer ??= setTimeout(
      () => {
        timer = undefined;
        draw(next());
      },
      Math.max(0, last.at + frameMs - performance.now()),
    );
  }

  return {
    invalidate,
    start() {
      // Frames are paced here, so Ink is to draw each at once.
      ink = render(null, { exitOnCtrlC: false, maxFps: 1000 });
      invalidate();
    },
    close() {
      clearTimeout(timer);
      draw({ ...next(), live: [], cursor: undefined });
      ink?.unmount();
      [ink, timer, printed] = [undefined, undefined, []];
    },
  };
}

function Screen({
  printed,
  live,
  cursor,
}: { printed: string[] } & Pick<Frame, 'live' | 'cursor'>): ReactNode {
  useCursor().setCursorPosition(cursor);
  return (
    <>
      <Static items={printed}>{(text, at) => <Text key={at}>{text}</Text>}</Static>
      <Box flexDirection="column">
        {live.map((line, row) => (
          <Text key={row} wrap="truncate">
            {orSpace(line)}
          </Text>
        ))}
      </Box>
    </>
  );
}

/** Ink gives an empty text no row. */
function orSpace(line: string): string {
  return line || ' ';
}
