import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

/**
 * Mid-tones of the 256 colours, which can be read on white and on black. A terminal's own yellow and cyan fade on
 * white, and its blue and gray on black; and what is in the scrollback can't be painted again when its theme changes.
 */
export const midTones = { red: 167, green: 28, yellow: 136, blue: 32, magenta: 134, cyan: 31, gray: 244 };

const close = '\x1b[39m';

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const isOn = Boolean(stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb');
  const colors = picocolors.createColors(isOn);
  if (!isOn || stream.getColorDepth() < 8) return colors;
  const tones = Object.entries(midTones).map(([name, tone]) => {
    const open = `\x1b[38;5;${tone}m`;
    return [name, (text: unknown): string => open + String(text).replaceAll(close, open) + close];
  });
  return { ...colors, ...Object.fromEntries(tones) };
}
