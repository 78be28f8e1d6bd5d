export default {
  prompt: 'Give the command a --unique flag, which counts each different word once, whatever its case.',
  files: {
    'AGENTS.md': 'Every flag has a line in the table in README.md.\n',
    'README.md': '# words\n\n| Flag | Does |\n|---|---|\n| `--json` | Prints JSON |\n',
    'words.js': String.raw`import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const { values } = parseArgs({ options: { json: { type: 'boolean' } } });
const words = readFileSync(0, 'utf8').split(/\s+/).filter(Boolean);
const count = words.length;
console.log(values.json ? JSON.stringify({ count }) : String(count));
`,
  },
  check: String.raw`const run = (...flags) => String(execFileSync('node', ['words.js', ...flags], { input: 'a B b\nA c' })).trim();
assert.deepEqual([run(), run('--unique'), run('--unique', '--json')], ['5', '3', '{"count":3}']);
assert.match(read('README.md'), /^\|.*--unique/m);`,
  solution: `sed -i.bak "s/{ json:/{ unique: { type: 'boolean' }, json:/
s/words.length/values.unique ? new Set(words.map((it) => it.toLowerCase())).size : &/" words.js
echo '| --unique | Counts each word once |' >> README.md`,
};
