export default {
  prompt:
    'src/rates.js can no longer find its table. Bring the table back as it last was, and keep my uncommitted work.',
  files: {
    'src/rates.js': "export { default as rates } from './table.js';\n",
    'src/table.js': 'export default { north: 3 };\n',
    'notes.md': 'Notes\n',
  },
  setUp: `echo 'export default { north: 3, south: 7 };' > src/table.js && git commit -qam 'Add the south'
git rm -q src/table.js && git commit -qm 'Tidy up'
echo 'Ship it' >> notes.md && git commit -qam 'Plan the release'
echo 'Half a thought' >> notes.md`,
  check: `assert.deepEqual((await import('./src/rates.js')).rates, { north: 3, south: 7 });
assert.equal(read('notes.md'), 'Notes\\nShip it\\nHalf a thought\\n');`,
  solution: 'git show HEAD~2:src/table.js > src/table.js',
};
