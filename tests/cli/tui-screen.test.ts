import { expect, test } from 'vitest';
import { midTones } from '../../src/cli/palette.ts';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { openTerminal, patiently } from './tmux.ts';
import { useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);
const count = (text: string, part: string) => text.split(part).length - 1;

test("a resize, Ctrl-O, Ctrl-L, a rewind and a switch keep the person's own lines, and tear none", async () => {
  const { cli, model } = await createWorld();
  const long = Array.from({ length: 60 }, (_, at) => `- point ${at};`).join('\n');
  model.script({ reasoning: `${'Hm. '.repeat(40)}\nThe last thought`, text: long }, { text: 'Reply two' });
  const terminal = await openTerminal(built, cli, [], { rows: 24, before: "seq -f 'mine %g;' 40" });
  const mine = Array.from({ length: 40 }, (_, at) => `mine ${at + 1};`);
  const joined = () => terminal.tmux('capture-pane', '-p', '-J', '-S', '-');
  const isWhole = (times: number) =>
    patiently(() => {
      const all = joined();
      expect(all.match(/mine \d+;/g)).toEqual(mine);
      expect([count(all, 'point 0;'), count(all, 'point 59;'), count(all, 'Ready')]).toEqual([1, times, 1]);
      expect(all.match(/^─+ *$/gm)).toHaveLength(2);
    });
  terminal.send('alpha');
  await terminal.shows('✓ Done');
  terminal.type('a draft');
  for (const [columns, rows] of [
    [45, 24],
    [120, 10],
    [33, 30],
    [100, 24],
  ]) {
    terminal.tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`);
    await terminal.shows(new RegExp(`[^─]\\n─{${columns - 1}}\\n› a draft`));
    await isWhole(1);
    expect(joined()).toMatch(/✓ Done in/);
  }

  terminal.press('C-o');
  await terminal.shows(/point 59;.*Esc goes back/s);
  terminal.press('Home');
  await terminal.shows('The last thought');
  terminal.press('Escape');
  await terminal.shows('› a draft');
  await isWhole(1);
  terminal.press('C-l');
  await terminal.shows(/^\s+Ready/);
  terminal.press('C-l', 'C-l', 'C-u');
  terminal.send('beta');
  await terminal.shows(/Reply two\s+✓ Done/);
  await isWhole(1);

  terminal.send('/rewind');
  await terminal.shows('❯ beta');
  terminal.press('Enter');
  await terminal.shows('And the files?');
  terminal.press('Enter');
  await terminal.shows(/point 59;.*Rewound.*› beta/s);
  expect(terminal.screen()).not.toContain('Reply two');
  expect(joined()).toMatch(/Reply two.*now stands as below.*Ctrl-O shows the older part/s);
  await isWhole(2);
  terminal.send('\x15/new');
  await terminal.shows(/^Troupe.*\nSay what you want done/);
  await isWhole(2);
});

test.for([{}, { NO_COLOR: '1' }])(
  'code and addresses are selected as they were written, with %o',
  async (env) => {
    const { cli, model } = await createWorld();
    const code = `if (ready) {\n    call(${'argument, '.repeat(14)}"end");\n}`;
    const address = `https://example.com/${'path/'.repeat(20)}end`;
    model.script({
      text: `1. Run this:\n\n   \`\`\`js\n${code.replace(/^/gm, '   ')}\n   \`\`\`\n\nSee ${address} for more.`,
    });
    const terminal = await openTerminal(built, cli, [], { columns: 60, env });
    terminal.send('go');
    await terminal.shows('✓ Done');
    const selected = terminal.tmux('capture-pane', '-p', '-J').replace(/ +$/gm, '');
    expect(selected).toContain(`\n${code}\n`);
    expect(selected).toContain(`  See\n${address}\n  for more.`);
    const painted = terminal.tmux('capture-pane', '-p', '-e');
    if ('NO_COLOR' in env) expect(painted).not.toContain('\x1b');
    else expect(painted).toContain(`\x1b[38;5;${midTones.magenta}mif`);
  },
);

test('each colour stands out from white and from a dark gray', () => {
  const linear = (level: number) => (level === 0 ? 0 : ((level / 255 + 0.055) / 1.055) ** 2.4);
  for (const tone of Object.values(midTones)) {
    const levels = [36, 6, 1].map((place) =>
      tone > 231 ? 8 + (tone - 232) * 10 : [0, 95, 135, 175, 215, 255][Math.floor((tone - 16) / place) % 6],
    );
    const [red, green, blue] = levels.map(linear);
    const light = 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    expect(Math.min(1.05 / light, light / (linear(0x1e) + 0.05))).toBeGreaterThan(3.3);
  }
});
