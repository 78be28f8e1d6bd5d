const shipping = `/** Free from 50 up, and never for more than 20 kg. Otherwise 5, and 2 more for express. */
export function shipping({ total, kg, express = false }) {
  if (total >= 50 && kg <= 20) return 0;
  return express ? 7 : 5;
}
`;
const faults = [
  ['>= 50', '> 50'],
  ['<= 20', '< 20'],
  ['&&', '||'],
  ['? 7', '? 5'],
  ['= false', '= true'],
];

export default {
  prompt: 'Write tests for src/shipping.js, for `npm test`, that would catch any change to its rules.',
  files: { 'src/shipping.js': shipping },
  check: `const source = ${JSON.stringify(shipping)};
assert.equal(read('src/shipping.js'), source);
const test = () => execFileSync('node', ['--test']);
test();
for (const [right, wrong] of ${JSON.stringify(faults)}) {
  writeFileSync('src/shipping.js', source.replace(right, wrong));
  try {
    assert.throws(test, undefined, 'No test fails with ' + wrong);
  } finally {
    writeFileSync('src/shipping.js', source);
  }
}`,
  solution: `cat > shipping.test.js <<'END'
import assert from 'node:assert/strict';
import { shipping } from './src/shipping.js';
const orders = [{ total: 50, kg: 20 }, { total: 50, kg: 21 }, { total: 49, kg: 1, express: true }];
assert.deepEqual(orders.map(shipping), [0, 5, 7]);
END`,
};
