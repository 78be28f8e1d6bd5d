// Two Sessions and a person change one folder at random, with undo and redo in between.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useMemoryDisk } from '../proof/embedded.ts';
import { proofSize } from '../proof/schedule.ts';
import { bash, edit, openProject, write } from './project.ts';

const paths = ['a', 'b', 'in/c', 'in/deep/d', 'e'];
const filler = [...'uvwxyz'].map((letter) => `${letter}\n`).join('');
const folderFor = (path) => `mkdir -p "$(dirname ${path})"`;

/** Each leaves `word`, which nobody else writes, wherever it writes text. */
const commands = {
  append: (path, _, word) => `${folderFor(path)}; echo ${word} >> ${path}`,
  prepend: (path, _, word) => `sed -i '1i ${word}' ${path}`,
  remove: (path) => `rm ${path}`,
  move: (path, to) => `${folderFor(to)}; mv -T ${path} ${to}`,
  mode: (path) => `chmod 751 ${path}`,
  link: (path) => `ln -sf /dev/null ${path}`,
  sweep: () => 'rm -r in',
};
const tools = {
  edit: (path, _, word) => edit(path, 'w\n', `w\n${word}\n`),
  write: (path, _, word) => write(path, `${word}\n${filler}`),
};

const path = fc.constantFrom(...paths);
const session = fc.constantFrom('one', 'two');
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      who: session,
      does: fc.constantFrom(...Object.keys({ ...commands, ...tools })),
      path,
      to: path,
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      who: fc.constant('person'),
      does: fc.constantFrom(...Object.keys(commands)),
      path,
      to: path,
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ who: session, does: fc.constant('undo'), back: fc.integer({ min: 1, max: 4 }) }),
  },
  { weight: 2, arbitrary: fc.record({ who: session, does: fc.constant('redo') }) },
);

const differing = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
const filesOf = (tree) =>
  Object.fromEntries(Object.entries(tree).filter(([, it]) => !it.startsWith('folder')));
const wordsIn = (tree) =>
  Object.values(tree)
    .join()
    .match(/(one|two|person)-\d+\b/g) ?? [];

async function play(steps, tally) {
  const p = await openProject({ a: filler, b: filler, 'in/c': filler }, { config: { sandbox: 'off' } });
  for (const id of ['one', 'two']) await p.other(id);
  /** Where a Session can go back to, and where it can then go forward to again. */
  const places = { one: { marks: [], redos: [] }, two: { marks: [], redos: [] } };
  /** A path that an undo names as skipped or merged counts as somebody else's from then on. */
  const touches = [];

  for (const [now, { who, does, path, to, back }] of steps.entries()) {
    const before = p.tree();
    const word = `${who}-${now}`;
    const mine = places[who];
    const here = { word, tree: before, at: now };
    let [goal, report] = [];
    if (who === 'person') {
      execFileSync('bash', ['-c', `${commands[does](path, to, word)} || :`], {
        cwd: p.workDir,
        stdio: 'ignore',
      });
    } else if (does === 'undo' && mine.marks.length > 0) {
      const left = mine.marks.splice(-back);
      goal = left[0];
      mine.redos.push({ ...here, left });
      report = await p.undo(goal.word, {}, who);
    } else if (does === 'redo' && mine.redos.length > 0) {
      goal = mine.redos.pop();
      mine.marks.push(...goal.left);
      report = await p.redo(who);
    } else if (path) {
      await p.note(word, who);
      mine.marks.push(here);
      mine.redos = [];
      await p.run(tools[does]?.(path, to, word) ?? bash(commands[does](path, to, word)), who);
    }
    const after = p.tree();
    touches.push(...differing(before, after).map((path) => ({ who, path, at: now })));
    if (!report) continue;

    const { restored = [], removed = [], merged = [], skipped = [] } = report;
    const named = [...merged, ...skipped.map((it) => it.split(':')[0])];
    const others = touches.filter((it) => it.who !== who);
    const sinceGoal = others.filter(({ at }) => at > goal.at).map(({ path }) => path);
    // It changed the files that it says, and no others.
    expect(differing(filesOf(before), filesOf(after)).sort()).toEqual([...restored, ...removed].sort());
    // What nobody else has touched since is as it was, or is named.
    // A folder that somebody else had removed, and that the undo made again for a file, stays after the redo.
    const isMadeAgain = (path) =>
      does === 'redo' &&
      after[path]?.startsWith('folder') &&
      !goal.tree[path] &&
      others.some((it) => it.path === path && it.at > goal.left[0].at);
    const unlike = differing(goal.tree, after).filter((path) => !named.includes(path) && !isMadeAgain(path));
    if (sinceGoal.length === 0 && named.length === 0) expect(unlike).toEqual([]);
    expect(
      differing(filesOf(goal.tree), filesOf(after)).filter(
        (path) => ![...sinceGoal, ...named].includes(path),
      ),
    ).toEqual([]);
    // With nobody else at work there is nothing to name.
    if (others.length === 0) expect(named).toEqual([]);
    // Nobody else's text is lost. A redo may again delete what its command once deleted.
    const since = does === 'redo' ? goal.left.at(-1).at : -1;
    const theirs = wordsIn(before).filter((it) => !it.startsWith(who) && Number(it.split('-')[1]) > since);
    expect(wordsIn(after)).toEqual(expect.arrayContaining(theirs));

    touches.push(...named.map((path) => ({ who: 'named', path, at: Number.POSITIVE_INFINITY })));
    for (const kind of [does, ...Object.keys(report)]) tally.add(kind);
  }
  await p.close();
}

test("an undo or a redo gives back the earlier tree but for what it names, and loses nobody else's change", {
  timeout: 3_600_000,
}, async () => {
  useMemoryDisk();
  const { seed, count } = proofSize('PROOF_UNDOS', 12, 1000);
  const tally = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 30 }), (steps) => play(steps, tally)),
    { seed, numRuns: count, endOnFailure: true },
  );
  expect([...tally].sort()).toEqual(['merged', 'redo', 'removed', 'restored', 'skipped', 'undo']);
});
