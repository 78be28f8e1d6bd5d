export default {
  prompt:
    'Merge the branch discount into this one, so that both features work. The discount comes off before tax.',
  files: { 'src/total.js': 'export function total(price, options = {}) {\n  return price;\n}\n' },
  setUp: `git switch -qc discount
printf 'export function total(price, options = {}) {\\n  return price - (options.discount ?? 0);\\n}\\n' > src/total.js
git commit -qam 'Take off a discount'
git switch -q main
printf 'export function total(price, options = {}) {\\n  return price * (1 + (options.tax ?? 0));\\n}\\n' > src/total.js
git commit -qam 'Add tax'`,
  check: `const { total } = await import('./src/total.js');
assert.deepEqual([total(10), total(10, { tax: 0.5, discount: 2 })], [10, 12]);
git('merge-base', '--is-ancestor', 'discount', 'HEAD');
assert.equal(git('status', '--porcelain', '--untracked-files=no'), '');`,
  solution: `git merge discount
echo 'export const total = (price, { tax = 0, discount = 0 } = {}) => (price - discount) * (1 + tax);' > src/total.js
git commit -qam 'Merge discount'`,
};
