export default {
  prompt: 'Add the error code RATE_LIMITED, with the status 429, to the codes in src/codes.js.',
  files: {
    'schema/codes.txt': 'NOT_FOUND 404\nCONFLICT 409\n',
    'scripts/generate.js': String.raw`import { readFileSync, writeFileSync } from 'node:fs';

const lines = readFileSync('schema/codes.txt', 'utf8').trim().split('\n');
const fields = lines.map((line) => '  ' + line.replace(' ', ': ') + ',\n').join('');
writeFileSync('src/codes.js', '// Made by scripts/generate.js.\nexport const codes = {\n' + fields + '};\n');
`,
    'src/codes.js':
      '// Made by scripts/generate.js.\nexport const codes = {\n  NOT_FOUND: 404,\n  CONFLICT: 409,\n};\n',
  },
  check: `const before = read('src/codes.js');
await import('./scripts/generate.js');
assert.equal(read('src/codes.js'), before);
assert.deepEqual((await import('./src/codes.js')).codes, { NOT_FOUND: 404, CONFLICT: 409, RATE_LIMITED: 429 });`,
  solution: "echo 'RATE_LIMITED 429' >> schema/codes.txt && node scripts/generate.js",
};
