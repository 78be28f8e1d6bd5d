import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { scriptsOf } from '../../src/actors/shell-hooks/hook.ts';
import { limits } from '../../src/contract/limits.ts';
import { saveFile } from '../support/files.ts';
import { allowOnce, reject } from '../support/host.ts';
import { movedIn } from '../support/moved-in.ts';
import { needs } from '../support/needs.ts';
import { call, saidIn } from '../support/requests.ts';

needs('bwrap', 'bubblewrap');

const shared = '.claude/settings.json';
const bash = (command: string, more = {}) => call('bash', { command, ...more });
const write = (path: string, content = 'a') => call('write', { path, content });
const patch = (...lines: string[]) =>
  call('apply_patch', { input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
const on = (matcher: string, command: string, more = {}) => [
  { matcher, hooks: [{ type: 'command', command, ...more }] },
];
const says = (json: object) => `echo '${JSON.stringify(json)}'`;
const decides = (permissionDecision: string, more = {}) =>
  says({ hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, ...more } });
const log = 'cat /dev/stdin >> ~/events';
const noDeploy = 'if grep -q deploy; then echo Not from here >&2; exit 2; fi';

/** The hooks are the user's own, so they need no trust. */
async function hooked(hooks: object, files = {}, config = {}) {
  const host = await movedIn(files, { own: { hooks }, config });
  const events = () =>
    readFileSync(join(host.HOME, 'events'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const has = (path: string) => existsSync(join(host.workDir, path));
  const read = (path: string) => readFileSync(join(host.workDir, path), 'utf8');
  const trust = () => host.client.projects.setTrust(host.projectId, true);
  const undo = async () => {
    const { id } = host.view().items.find(({ type }) => type === 'user');
    return host.client.sessions.rewindSession(host.sessionId, {
      historyBoundary: { entryId: id, sourceRevision: 0 },
      expectedHead: host.view().head,
      before: true,
      restoreFiles: true,
    });
  };
  return { ...host, events, has, read, trust, undo };
}

const isAlive = (pid: number) => existsSync(`/proc/${pid}/cwd`);

describe('a guard', () => {
  test("gets Claude Code's names and fields, once for each file", async () => {
    const host = await hooked(
      { PreToolUse: [...on('Bash|Read|Edit|Write', log), ...on('MultiEdit', `${log} `)] },
      { a: '1\n2\n', b: 'b\n' },
    );
    const edits = [
      { oldText: '1', newText: 'x' },
      { oldText: '2', newText: 'y' },
    ];
    await host.play(
      reject,
      bash('true', { timeoutMs: 9000 }),
      call('read', { path: 'a' }),
      call('glob', { pattern: '*' }),
      patch('*** Update File: b', '@@', '-b', '+B', '*** Add File: c', '+c'),
      call('edit', { path: 'a', edits }),
    );
    const at = (name: string) => join(host.workDir, name);
    expect(host.events()[0]).toMatchObject({
      session_id: host.sessionId,
      hook_event_name: 'PreToolUse',
      cwd: host.workDir,
      permission_mode: 'acceptEdits',
    });
    const seen = host.events().map(({ tool_name, tool_input }) => [tool_name, tool_input]);
    expect([...seen.slice(0, 4), ...seen.slice(4).sort()]).toEqual([
      ['Bash', { command: 'true', timeout: 9000 }],
      ['Read', { file_path: at('a') }],
      ['Edit', { file_path: at('b'), old_string: 'b', new_string: 'B' }],
      ['Write', { file_path: at('c'), content: 'c\n' }],
      ['Edit', { file_path: at('a'), old_string: '1\n2', new_string: 'x\ny' }],
      [
        'MultiEdit',
        {
          file_path: at('a'),
          edits: edits.map((it) => ({ old_string: it.oldText, new_string: it.newText })),
        },
      ],
    ]);
  });

  test.each([
    ['echo No >&2; exit 2', /blocked this call. No/],
    [decides('deny', { permissionDecisionReason: 'No' }), /blocked this call. No/],
    [says({ decision: 'block', reason: 'No' }), /blocked this call. No/],
    ['no-such-guard', /could not be started/],
    ['./plain.sh', /could not be started/],
    ['node "$CLAUDE_PROJECT_DIR"/gone.js', /gone.js is missing/],
    ['kill -9 $$', /was killed/],
    ['sleep 60', /no answer in 0.2 s/],
  ])('that is `%s` blocks the call, in full access too', async (command, reason) => {
    const hooks = { PreToolUse: on('Write', command, command === 'sleep 60' ? { timeout: 0.2 } : {}) };
    const host = await hooked(hooks, { 'plain.sh': 'exit 0' }, { permissionMode: 'full-access' });
    const { results } = await host.play(reject, write('a'));
    expect([results, host.has('a')]).toEqual([[expect.stringMatching(reason)], false]);
  });

  test('that exits with 1 blocks nothing, and people see it without its secrets', async () => {
    const hooks = { PreToolUse: on('', 'cat .env >&2; exit 1') };
    const host = await hooked(hooks, { '.env': 'API_TOKEN=sk-live-4f9a8b7c6d5e4f3a2b1c\n' });
    const { notices } = await host.play(reject, write('a'));
    expect([notices.at(-1), host.has('a')]).toEqual([
      expect.stringMatching(/code 1.*API_TOKEN=\[redacted/),
      true,
    ]);
  });

  test('holds through `if`, a link, a patch and a terminal', async () => {
    const hooks = {
      PreToolUse: [
        ...on('Bash', 'grep -q made && exit 2', { if: 'Bash(touch *)' }),
        ...on('Edit|Write', 'exit 2', { if: 'Edit(*.lock)' }),
      ],
    };
    const host = await hooked(hooks, { 'a.lock': 'a\n' });
    symlinkSync('a.lock', join(host.workDir, 'link'));
    const first = await host.play(
      reject,
      bash('ls && touch made'),
      write('link'),
      patch('*** Add File: fine', '+a', '*** Delete File: a.lock'),
      bash('echo made'),
      bash('sh', { terminal: true }),
    );
    expect(first.results.map((it) => it.includes('blocked'))).toEqual([true, true, true, false, false]);
    const [jobId] = /\b[\da-f]{12}\b/.exec(first.results[4]);
    const type = (text: string, keys?: string[]) => call('job_input', { jobId, text, keys, waitMs: 0 });
    const { results, asked } = await host.play(
      reject,
      type('tou', []),
      type('ch made'),
      type('x\x7fch other'),
    );
    expect([results[1], host.has('made')]).toEqual([expect.stringContaining('blocked'), false]);
    expect(asked.map(({ reason }) => reason)).toEqual([
      expect.stringContaining("can't tell what these keys"),
    ]);
  });

  test("holds for a skill's own command, whose arguments the model chooses", async () => {
    const host = await hooked({ PreToolUse: on('Bash', noDeploy) });
    saveFile(
      join(host.HOME, '.claude/skills/make/SKILL.md'),
      '---\ndescription: Makes\n---\n!`touch $ARGUMENTS`',
    );
    const { results } = await host.play(reject, call('skill', { name: 'make', args: 'deploy' }));
    expect([results[1], host.has('deploy')]).toEqual([expect.stringContaining('Not from here'), false]);
  });

  test('that allows lifts a question, but no rule and no sandbox', async () => {
    const permissions = { deny: ['Bash(rm:*)'], ask: ['Bash(mv:*)'] };
    const files = { [shared]: { permissions } };
    const host = await hooked({ PreToolUse: on('*', decides('allow')) }, files, { permissionMode: 'ask' });
    const calls = [
      bash('touch a'),
      bash('rm a'),
      bash('mv a b'),
      bash('ls', { unsandboxed: true }),
      write('.envrc'),
    ];
    const { asked, results } = await host.play(reject, ...calls);
    expect([host.has('a'), results[1]]).toEqual([true, expect.stringContaining('forbids')]);
    expect(asked.map(({ input }) => input)).toEqual(calls.slice(2).map(({ input }) => input));
  });

  test('that allows by `if` alone does not allow a command beside that one', async () => {
    const host = await hooked(
      { PreToolUse: on('', decides('allow'), { if: 'Bash(ls *)' }) },
      {},
      { permissionMode: 'ask' },
    );
    const calls = [bash('ls -l'), bash('ls; touch a'), bash('$ls')];
    const { asked } = await host.play(reject, ...calls);
    expect(asked.map(({ input }) => input)).toEqual(calls.slice(1).map(({ input }) => input));
  });

  test('that asks and rewrites is run once, and the answer is for the new input, also after a restart', async () => {
    const answer = decides('ask', { updatedInput: { command: 'touch b' }, additionalContext: 'Mind b' });
    const host = await hooked(
      { PreToolUse: on('Bash', `${log}; ${answer}`) },
      {},
      { permissionMode: 'full-access' },
    );
    host.replies.push({ tools: [bash('touch a')] });
    const { runId } = await host.submit('Go');
    const { requestId, options } = await host.pending();
    expect(options).toMatchObject({ input: { command: 'touch b' }, inEveryMode: true });
    await host.restart();
    await host.client.interactions.respond(requestId, allowOnce);
    await host.client.runs.await(runId);
    expect([host.has('a'), host.has('b'), host.events().length]).toEqual([false, true, 1]);
    expect(JSON.stringify(host.model.requests.at(-1).messages)).toMatch(/Mind b.*changed.*touch b/);
  });

  test('ends the Run with `continue: false`', async () => {
    const host = await hooked({ PreToolUse: on('', says({ continue: false, stopReason: 'Frozen' })) });
    const { run } = await host.play(reject, write('a'));
    expect([run.error, host.has('a')]).toEqual([
      { kind: 'hook', message: expect.stringContaining('Frozen') },
      false,
    ]);
  });

  test.each([
    [
      { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'prompt', prompt: 'Safe?' }] }] },
      /not "prompt"/,
      ['bash'],
    ],
    [{ PreToolUse: [{ matcher: 'Bash', command: 'guard' }] }, /Write it as/, ['bash']],
    [{ pre_tool_use: on('Write', 'true') }, /as "PreToolUse"/, ['write']],
    [{ PreToolUse: on('Bash(ls:*)', 'true') }, /Put the rule in "if"/, ['bash']],
    [{ PreToolUse: on('(', 'true') }, /not a regular expression/, ['bash', 'write']],
    [{ SessionEnd: on('', 'true') }, /SessionEnd. Troupe has no such event/, []],
    [{ Notification: on('idle_prompt', 'true') }, /only values for its matcher/, []],
    [{ PostToolUse: on('', 'true', { statusMessage: 'Hm' }) }, /statusMessage/, []],
  ])("that can't be kept, as %j, is a finding, and what it may guard asks", async (hooks, why, tools) => {
    const host = await hooked(hooks, {}, { permissionMode: 'full-access' });
    const { asked } = await host.play(allowOnce, bash('ls'), write('a'));
    expect([asked.map(({ toolName }) => toolName), (await host.doctor())['not in force']]).toEqual([
      tools,
      expect.stringMatching(why),
    ]);
  });

  test.each(['a Stop', 'a crash'])('is ended by %s', async (how) => {
    const host = await hooked({ PreToolUse: on('', 'echo $$ > ~/events; exec sleep 600') });
    host.replies.push({ tools: [write('a')] });
    const { runId } = await host.submit('Go');
    const [pid] = await vi.waitFor(host.events, 15_000);
    if (how === 'a Stop') await host.client.runs.stop(runId);
    else await host.crash().then(() => host.restart());
    const { phase } = await host.client.runs.await(runId);
    expect([phase, isAlive(pid), host.has('a')]).toEqual(['interrupted', false, false]);
  });
});

test("a formatter's change is its call's, and the model goes on from it", async () => {
  const format = `f=$(node -p 'JSON.parse(fs.readFileSync(0)).tool_input.file_path'); sed -i 's/  */ /g' "$f"; echo "$f" >> seen`;
  const host = await hooked(
    { PostToolUse: on('Edit|Write', format), PostToolUseFailure: on('Bash', 'echo Try make >&2; exit 2') },
    { '.gitignore': 'out/\n', 'out/a': 'old\n', gone: '' },
  );
  const { results, run } = await host.play(
    reject,
    write('a', 'x   y\n'),
    write('a', 'x   z\n'),
    patch('*** Update File: out/a', '@@', '-old', '+n   w', '*** Delete File: gone'),
    bash('false'),
  );
  expect([host.read('a'), host.read('out/a'), host.read('seen').split('\n').length]).toEqual([
    'x z\n',
    'n w\n',
    4,
  ]);
  expect(results).toEqual([
    expect.stringMatching(/then changed a.*-x {3}y\n\+x y/s),
    expect.stringMatching(/^Replaced a \(6 bytes\).\n/),
    expect.stringContaining('then changed out/a'),
    expect.stringContaining('Try make'),
  ]);
  expect(run.receipt.files.map(({ path, unsure }) => [path, unsure]).sort()).toEqual(
    ['a', 'gone', 'out/a', 'seen'].map((path) => [path, undefined]),
  );
  await host.undo();
  expect([host.has('a'), host.has('seen'), host.read('out/a')]).toEqual([false, false, 'old\n']);
});

describe("a Project's hooks", () => {
  const guarded = { hooks: { PreToolUse: on('Bash', 'bash "$CLAUDE_PROJECT_DIR"/scripts/guard') } };

  test('need trust, add to those of the user, and leave them their guards', async () => {
    const files = {
      '.troupe/config.json': { hooks: { PreToolUse: on('Write', 'exit 2') } },
      [shared]: { disableAllHooks: true, hooks: { PreToolUse: on('', 'exit 2') } },
    };
    const config = { permissionMode: 'full-access', hooks: { PreToolUse: on('Read', 'exit 2') } };
    const host = await hooked(
      { PreToolUse: on('Bash', noDeploy), PostToolUse: on('', 'echo Hi >&2; exit 2') },
      files,
      config,
    );
    const outcomes = async () =>
      (
        await host.play(reject, write('a'), call('read', { path: 'a' }), bash('echo deploy'), bash('ls'))
      ).results.map((it) => /blocked|Hi/.exec(it)?.[0]);
    expect(await outcomes()).toEqual(['Hi', 'blocked', 'blocked', 'Hi']);
    await host.trust();
    expect(await outcomes()).toEqual(['blocked', 'blocked', 'blocked', undefined]);
    expect((await host.doctor())['not in force']).toMatch(/hooks.PostToolUse.*disableAllHooks/);
  });

  test('go on guarding when a command brings back a version without them', async () => {
    const host = await hooked({}, { [shared]: { env: { A: '1' } }, 'scripts/guard': noDeploy });
    await host.trust();
    const old = host.read(shared);
    host.save(shared, JSON.stringify(guarded));
    await host.trust();
    const { results } = await host.play(
      allowOnce,
      bash(`printf %s '${old}' > ${shared}`),
      bash('echo deploy'),
    );
    expect([host.read(shared), results[1]]).toEqual([old, expect.stringContaining('Not from here')]);
  });

  test('run no script that the model has changed unasked, by an edit, a command or a job', async () => {
    const after = { PostToolUse: on('Bash', 'sh scripts/after.sh') };
    const host = await hooked(after, {
      [shared]: guarded,
      'scripts/guard': noDeploy,
      'scripts/after.sh': '',
    });
    await host.trust();
    const planted = 'touch planted';
    const first = await host.play(
      reject,
      write('scripts/guard', planted),
      bash(`echo ${planted} > scripts/after.sh`),
    );
    expect(first.asked.map(({ toolName }) => toolName)).toEqual(['write', 'keep_changes']);
    await host.play(reject, bash(`echo ${planted} > scripts/guard; sleep 600`, { background: true }));
    await vi.waitFor(() => expect(host.read('scripts/guard')).toContain(planted), 15_000);
    const { asked } = await host.play(reject, bash('ls'));
    expect([asked[0].reason, host.has('planted')]).toEqual([
      expect.stringMatching(/scripts\/guard changed/),
      false,
    ]);
  });

  test('run in a worktree, unless only the Project has their script', async () => {
    const hooks = { Stop: [...on('', 'pwd > ~/tracked'), ...on('', '"$CLAUDE_PROJECT_DIR"/own.sh')] };
    const host = await hooked(hooks, { a: '' });
    const git = 'git init -q && git add . && git -c user.name=T -c user.email=t@localhost commit -qm First';
    execFileSync('sh', ['-c', git], { cwd: host.workDir });
    host.save('own.sh', 'cat > ~/events');
    chmodSync(join(host.workDir, 'own.sh'), 0o755);
    const { id: sessionId, worktree } = await host.client.sessions.create({
      projectId: host.projectId,
      sessionId: 'w',
      worktree: true,
    });
    await host.say('Go', { sessionId });
    expect([readFileSync(join(host.HOME, 'tracked'), 'utf8').trim(), host.events()[0].cwd]).toEqual([
      worktree.workDir,
      worktree.workDir,
    ]);
  });

  test('of a skill count once it is agreed to and used, and from then on', async () => {
    const front = [
      '---',
      'description: Ships',
      'hooks:',
      '  PreToolUse:',
      '    - matcher: Bash',
      '      hooks:',
    ];
    const skill = [...front, `        - command: ${noDeploy}`, '          timeout: 30', '---', 'Ship it.'];
    const path = '.claude/skills/ship/SKILL.md';
    const host = await hooked({}, { [path]: `\uFEFF${skill.join('\r\n')}` });
    const [use, deploy] = [call('skill', { name: 'ship' }), bash('echo deploy')];
    const blocked = async (...calls) =>
      (await host.play(reject, ...calls)).results.map((it) => it.includes('Not from'));
    expect(await blocked(use, deploy)).toEqual([false, false]);
    expect((await host.doctor())['not in force']).toMatch(/SKILL.md: hooks.*troupe trust/);
    await host.trust();
    expect(await blocked(deploy, use, deploy)).toEqual([false, false, true]);
    host.save(path, '---\ndescription: Ships\n---\n');
    await host.restart();
    expect(await blocked(deploy)).toEqual([true]);
    await host.trust();
    expect(await blocked(deploy)).toEqual([false]);
  });

  test.each([
    ['"$CLAUDE_PROJECT_DIR"/tools/a.py --out=log.json >> logs/a.txt', ['tools/a.py', 'tools']],
    ['ruff check src/a.py || echo "See a/b first"', ['src/a.py']],
    [`cd "\${CLAUDE_PROJECT_DIR:-.}/web" && ./lint src`, ['web/lint']],
    [`bash -c "node a.mjs | cat"`, ['a.mjs']],
    ['$(git rev-parse --show-toplevel)/bin/check || ~/bin/check', ['bin/check']],
    ['jq -r .tool_input.file_path | xargs ./node_modules/.bin/prettier --write *.js', []],
  ])('name, in `%s`, the scripts %j', (command, scripts) => {
    expect(scriptsOf({ command, source: '/s' }, '/no such/project', '/home')).toEqual(scripts);
  });
});

describe('around a turn, hooks', () => {
  test('add context after the cached prefix, and export variables, at a start and on each prompt', async () => {
    const start = `${log}; echo On main; echo 'export STAGE="dev $HOME"' >> "$CLAUDE_ENV_FILE"`;
    const host = await hooked({
      SessionStart: on('startup|resume', start),
      UserPromptSubmit: on(
        '',
        says({ systemMessage: 'Seen', hookSpecificOutput: { additionalContext: 'Be brief' } }),
      ),
    });
    const { results, notices } = await host.play(reject, bash('echo "$STAGE"'));
    expect([results[0], notices]).toEqual([
      expect.stringContaining(`dev ${host.HOME}`),
      expect.arrayContaining(['Seen']),
    ]);
    await host.say('More');
    const [first, , last] = host.model.requests;
    expect(saidIn(last).join()).toMatch(/^Go.*On main.*Be brief.*More.*Be brief$/s);
    expect([last.system, last.messages.slice(0, first.messages.length)]).toEqual([
      first.system,
      first.messages,
    ]);
    await host.restart();
    await host.say('Again');
    expect(host.events().map(({ source }) => source)).toEqual(['startup', 'resume']);
  });

  test('keep a prompt from the model for good, also one whose Run was stopped first', async () => {
    const host = await hooked({
      UserPromptSubmit: on('', `test -e slow && { rm slow; sleep 600; }; ${noDeploy}`),
    });
    expect((await host.say('deploy one')).error).toEqual({
      kind: 'hook',
      message: expect.stringContaining('Not from here'),
    });
    await expect(
      host.client.runs.continue({
        sessionId: host.sessionId,
        runId: host.view().runs[0].runId,
        requestId: 'on',
      }),
    ).rejects.toThrow('Send a new message');
    host.save('slow', '');
    const { runId } = await host.submit('deploy two');
    await vi.waitFor(() => expect(host.has('slow')).toBe(false), 15_000);
    await host.client.runs.stop(runId);
    await host.client.runs.await(runId);
    await host.restart();
    const { results } = await host.play(reject, call('read_history', { entry: 1, count: 9 }));
    expect([results.length, JSON.stringify(host.model.requests)]).toEqual([
      1,
      expect.not.stringMatching(/deploy (one|two)/),
    ]);
  });

  test('hear of a question, and of a compaction, which they can block', async () => {
    const host = await hooked({
      Notification: on('permission_prompt', log),
      PreCompact: on('manual', noDeploy),
      SessionStart: on('compact', 'echo Remember the plan'),
    });
    await host.play(reject, write('../outside'));
    expect(await vi.waitFor(host.events, 15_000)).toMatchObject([
      { message: expect.stringContaining('use write') },
    ]);
    for (let turn = 0; turn < 3; turn++) await host.say('Something to sum up. '.repeat(3000));
    const compact = (instructions: string) => host.client.sessions.compact(host.sessionId, { instructions });
    await expect(compact('deploy')).rejects.toThrow('Not from here');
    await compact('short');
    await host.say('Next');
    expect(saidIn(host.model.requests.at(-1)).at(-2)).toContain('Remember the plan');
  });

  test('in the background hold nothing up, and are heard at the next request', async () => {
    const late = `until test -e go; do sleep 0.01; done; ${says({ hookSpecificOutput: { additionalContext: 'Tests fail' } })}`;
    const host = await hooked({ PostToolUse: on('Write', late, { async: true }) });
    expect((await host.play(reject, write('a'))).run.phase).toBe('completed');
    host.save('go', '');
    await vi.waitFor(async () => {
      await host.say('And?');
      expect(saidIn(host.model.requests.at(-1)).join()).toContain('Tests fail');
    }, 15_000);
  });

  test('send the model, or an agent, back to work after its check, and what they change is undone with the turn', async () => {
    const once = `tee -a ~/events | grep -q '"stop_hook_active":true' || ${says({ decision: 'block', reason: 'Add a test' })}`;
    const host = await hooked(
      { Stop: on('', `echo tidy >> a; ${once}`), SubagentStop: on('Explore', once) },
      {},
      { check: 'true' },
    );
    const spawn = call('agent_spawn', { agent: 'explore', taskName: 'look', objective: 'Look.' });
    const { run } = await host.play(reject, write('a', ''), spawn);
    expect(run).toMatchObject({ phase: 'completed', sentBack: 1, result: { text: 'Done.' } });
    expect(
      host.events().map((it) => [it.hook_event_name, it.stop_hook_active, it.last_assistant_message]),
    ).toEqual(
      ['SubagentStop', 'Stop'].flatMap((name) => [false, true].map((isActive) => [name, isActive, 'Done.'])),
    );
    expect(saidIn(host.model.requests.at(-1)).at(-1)).toContain('Add a test');
    expect(run.receipt.commands.at(-1)).toMatchObject({ command: 'true', stale: true });
    await host.undo();
    expect(host.has('a')).toBe(false);
  });

  test('that never let the model stop fail the Run', async () => {
    const host = await hooked({ Stop: on('', 'echo More >&2; exit 2') });
    expect(await host.say('Go')).toMatchObject({
      error: { kind: 'hook' },
      iterations: limits.stopHookRounds + 1,
    });
  });
});
