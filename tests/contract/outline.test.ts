import { expect, test } from 'vitest';
import { outlineOf } from '../../src/contract/outline.ts';

test('an outline has each program on a line, and every other setting', () => {
  const docs = { env: { NODE_OPTIONS: '--require ./x.js' }, command: 'node', args: ['my server.js', '-v'] };
  const hooks = { Stop: [{ matcher: '', hooks: [{ type: 'command', command: 'make lint && say done' }] }] };
  expect(outlineOf({ docs, hooks, allow: ['git status'], none: [], gone: null, on: true })).toBe(
    `docs:
  runs node "my server.js" -v
  env:
    NODE_OPTIONS: --require ./x.js
hooks:
  Stop:
    - matcher: ""
      hooks:
        - runs make lint && say done
          type: command
allow:
  - git status
none: []
gone: null
on: true`,
  );
});

test('no text can pass for another line, and an entry of an odd shape is shown whole', () => {
  expect(outlineOf({ 'a\nb': { command: 'x\ny', args: ['', { z: 1 }] } })).toBe(
    '"a\\nb":\n  runs "x\\ny" "" {"z":1}',
  );
  expect(outlineOf({ command: 'x', args: 'y' })).toBe('command: x\nargs: y');
});
