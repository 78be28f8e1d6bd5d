/** The sample project. `total` forgets the quantity, so one of its two tests fails. */
export const files = {
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'src/cart.js': `/** What a cart costs, in cents. */
export function total(items) {
  let cents = 0;
  for (const item of items) {
    cents += item.price;
  }
  return cents;
}
`,
  'test/cart.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

test('an empty cart is free', () => {
  assert.equal(total([]), 0);
});

test('three teas cost three times one', () => {
  assert.equal(total([{ name: 'tea', price: 250, quantity: 3 }]), 750);
});
`,
};

export const prompt = 'Make the failing test pass.';

const runTests = { name: 'bash', input: { command: 'node --test --test-reporter=spec' } };

/** The model's moves, in order. What the tools answer is real. */
export const moves = [
  { text: "I'll run the tests to see what fails.", tools: [runTests] },
  {
    text: 'Three teas should cost 750. Where is total()?',
    tools: [{ name: 'grep', input: { pattern: 'function total' } }],
  },
  { text: "I'll read that file.", tools: [{ name: 'read', input: { path: 'src/cart.js' } }] },
  {
    text: 'It adds each price once, whatever the quantity.',
    tools: [
      {
        name: 'edit',
        input: { path: 'src/cart.js', oldText: 'item.price;', newText: 'item.price * item.quantity;' },
      },
    ],
  },
  { text: 'Now the tests again.', tools: [runTests] },
];

export const lastWords = {
  passed: 'Fixed: total() ignored quantities. Both tests pass.',
  failed: 'The tests still fail, and my script ends here.',
  afterwards:
    'I am only a script, and it has ended. For a real model, run `troupe web` in a project of yours.',
};
