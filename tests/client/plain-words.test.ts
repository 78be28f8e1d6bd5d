import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { plainWords } from '../../src/client/plain-words.ts';
import { folderGone } from '../../src/contract/moved.ts';
import { openHost } from '../support/host.ts';

test("a Host's refusals reach a screen with no id, method, limit's name or raw validation text", async () => {
  const { client, sessionId } = await openHost();
  const shown = (call) => call.then(expect.unreachable, (error) => plainWords(error, 'web'));

  expect(await shown(client.sessions.readHistory('e097a97c'))).toBe(
    "That Session can't be found. It may have been removed.",
  );
  expect(await shown(client.sessions.update(sessionId, { title: 'x'.repeat(5000) }))).toMatch(
    /^title: Give at most [\d,]+ characters\.$/,
  );
  expect(await shown(client.inputs.submit({ sessionId, inputId: 'a', text: 'x'.repeat(2 ** 25) }))).toBe(
    'The message is larger than 32 MiB. Send or ask for less at once.',
  );
});

test('advice names the way that the face has, and the facts around it stay', () => {
  const gone = folderGone('/work/my. app');
  expect(plainWords(gone, 'web')).toBe(
    "The Project's folder /work/my. app is gone, and is not made anew. If it was moved, choose its new place in the banner.",
  );
  expect(plainWords(gone, 'terminal')).toMatch(/anew\. If it was moved, \/relocate points[^`]*$/);
  const note = 'A proposed note waits for your approval (troupe memory proposals): Use pnpm.';
  expect(plainWords(note, 'web')).toBe('A proposed note waits for your approval: Use pnpm.');
  expect(plainWords(note, 'terminal')).toContain('approval (/memory): Use');
  const ignored = 'Ignored: config.json (maxCostUsd). Run `troupe trust` in /work. Nothing else changed.';
  expect(plainWords(ignored, 'terminal')).toBe(ignored);
  expect(plainWords(ignored, 'web')).toBe(
    "Ignored: config.json (maxCostUsd). Trust is given on the Project's page. Nothing else changed.",
  );
});

test("no screen but the inspector calls a turn or a message by its machine's name", () => {
  const src = join(import.meta.dirname, '../../src');
  const machineName =
    /\b(an?|the|this|each|every|its|no|next|last|parked|queued) (Run|Input|Interaction)s?\b/i;
  const found = readdirSync(src, { recursive: true, encoding: 'utf8' })
    .filter((path) =>
      /^(web(?!\/inspector)|cli\/(tui|acp|print)|client\/(commands|undo))\/.*\.tsx?$/.test(path),
    )
    .flatMap((path) => textsIn(join(src, path)))
    .filter((text) => /^[A-Z]/.test(machineName.exec(text)?.[2] ?? ''));
  expect(found).toEqual([]);
});

function textsIn(path) {
  const texts = [];
  const visit = (node) => {
    if (ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node) || ts.isJsxText(node))
      texts.push(node.text);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest));
  return texts;
}
