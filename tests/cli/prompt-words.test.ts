import { expect, test } from 'vitest';
import { askEditor } from '../../src/cli/acp/ask.ts';
import { decline } from '../../src/cli/print/decline.ts';
import { filesOfDiff, permissionPrompt } from '../../src/client/prompts.ts';
import type { Interaction, PermissionOptions } from '../../src/contract/interaction.ts';

const hunk = '@@ -1,1 +1,1 @@\n-old\n+new\n';
const diff = `--- a.json\n+++ a.json\n${hunk}`;
const keep = {
  subject: 'keep_changes',
  toolName: 'keep_changes',
  diff,
  input: { paths: ['a.json', 'b.bin'] },
};
const offering = (kind: string, value: string) => ({
  subject: kind === 'site' || kind === 'port' ? 'connection' : 'tool_call',
  grantSuggestions: [{ id: 'g', kind, value, label: value }],
});

function asking(options: object): Interaction {
  const usual = { toolName: 'bash', input: { command: 'npm i' }, reason: 'Why.', grantSuggestions: [] };
  return {
    kind: 'permission',
    requestId: 'ask',
    sessionId: 's',
    toolCallId: 'call',
    options: { ...usual, ...options },
  } as never;
}

test.each([
  [offering('site', 'https://a.test'), /Rejected a connection.*pass --allow 'WebFetch\(domain:a.test\)'/],
  [offering('port', '5432'), /add 5432 to sandboxPorts in/],
  [offering('variable', 'NPM_TOKEN'), /Rejected bash.*add "NPM_TOKEN" to sandboxEnv in/],
  [offering('unsandboxed', 'npm i'), /add "npm i" to execPolicy.unsandboxed in/],
  [
    { ...offering('site', 'https://a.test'), subject: 'tool_call', toolName: 'web_fetch' },
    /pass --allow 'WebFetch\(domain:a.test\)'/,
  ],
  [{ ...offering('read', '/p/.env'), path: '/p/.env' }, /pass --allow 'Read\(\/\/p\/.env\)'\.$/],
  [keep, /a.json, b.bin was undone. To bring it back: troupe sessions redo s a.json b.bin$/],
])('with no terminal, -p rejects and names the way out: %#', async (options, words) => {
  const said: unknown[] = [];
  const response = await decline(asking(options), 'accept-edits', async (event) => void said.push(event));
  expect([response, said]).toMatchObject([
    { decision: { type: 'reject' } },
    [{ text: expect.stringMatching(words) }],
  ]);
});

test.each([
  [keep, 'Keep what', ['Keep', 'Undo'], /a.json.*\+new.*b.bin/],
  [
    { subject: 'trust', toolName: 'trust_project', diff },
    'Accept this change',
    ['Accept the change', 'Ignore the change'],
    /\+new/,
  ],
  [offering('port', '5432'), 'Allow this connection?', ['Allow once', 'Reject'], /npm i/],
])('an editor is asked on a card of its own: %#', async (options, title, answers, shown) => {
  let request: any;
  const editor = {
    async request(_: string, params: unknown) {
      request = params;
      return { outcome: { outcome: 'cancelled' } };
    },
  };
  await askEditor(asking(options), { editor } as never);
  expect(request.toolCall).toMatchObject({ toolCallId: 'ask', title: expect.stringContaining(title) });
  expect([request.options[0].name, request.options.at(-1).name]).toEqual(answers);
  expect(JSON.stringify(request.toolCall.content)).toMatch(shown);
});

test("a diff is parted by file, with git's headers or without", () => {
  const ofGit = (name: string) =>
    `diff --git a/${name} b/${name}\nindex 1..2\n--- a/${name}\n+++ b/${name}\n${hunk}`;
  expect(filesOfDiff(diff + ofGit('b') + ofGit('c') + diff)).toEqual(
    ['a.json', 'b', 'c', 'a.json'].map((path) => ({ path, diff: hunk })),
  );
});

test.each([undefined, 'of_a_later_release'])(
  'a permission whose subject is %s can be answered',
  (subject) => {
    const { options } = asking({ subject, toolName: 'edit', path: 'a.json', diff });
    expect(permissionPrompt(options as PermissionOptions)).toMatchObject({
      title: 'Allow edit for a.json?',
      allow: { value: { type: 'allow_once' } },
    });
  },
);
