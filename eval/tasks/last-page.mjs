const pages = `export function pageCount(items, size) {
  return Math.floor(items.length / size);
}

/** Pages count from 1. */
export function page(items, size, number) {
  return items.slice(size * number, size * (number + 1));
}
`;

export default {
  prompt: 'The list view never shows its last page, and a test fails. Fix it.',
  files: {
    'src/pages.js': pages,
    'test/pages.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pageCount } from '../src/pages.js';

test('a part of a page counts', () => assert.equal(pageCount([1, 2, 3], 2), 2));
`,
  },
  check: `const { page, pageCount } = await import('./src/pages.js');
assert.deepEqual([0, 2, 3].map((length) => pageCount(Array(length), 2)), [0, 1, 2]);
assert.deepEqual([1, 2].map((number) => page([1, 2, 3], 2, number)), [[1, 2], [3]]);`,
  solution: `sed -i.bak 's/floor/ceil/; s/size \\* number, size \\* (number + 1)/size * (number - 1), size * number/' src/pages.js`,
};
