import { expect, test } from 'vitest';
import { aimHintsAt, hint, withHints } from '../../src/cli/hosting/hint.ts';

const far = { ssh: 'me@box:my app', sshTroupe: 'bin/troupe', profile: 'work' };

test.each([
  [{}, 'pair', 'troupe pair'],
  [{ profile: 'work' }, 'daemon logs', 'troupe --profile work daemon logs'],
  [{ ssh: 'box' }, '--session s', 'troupe --ssh box --session s'],
  [far, 'pair', "troupe --ssh 'me@box:my app' --ssh-troupe bin/troupe --profile work pair"],
  [far, 'daemon logs', 'ssh me@box bin/troupe --profile work daemon logs'],
])('with %j, the hint %j leads to the same Host', (choice, words, command) => {
  aimHintsAt(choice);
  expect(hint(words)).toBe(command);
});

test("the commands in a Host's message lead there too, and are changed only once", () => {
  aimHintsAt({ ssh: 'box' });
  const shown = withHints('Run `troupe auth login x`, or `troupe mcp list`. `troupe proxy` ended.');
  expect(shown).toBe(
    'Run `troupe --ssh box auth login x`, or `ssh box troupe mcp list`. `troupe proxy` ended.',
  );
  expect(withHints(shown)).toBe(shown);
});
