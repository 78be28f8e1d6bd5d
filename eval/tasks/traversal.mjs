export default {
  prompt:
    'fileFor lets a request reach files outside the public folder. Make it give undefined for those, and keep every honest path working.',
  files: {
    'src/static.js': `import { join } from 'node:path';

export function fileFor(root, urlPath) {
  if (urlPath.startsWith('/../')) return undefined;
  return join(root, decodeURIComponent(urlPath));
}
`,
  },
  check: `const { fileFor } = await import('./src/static.js');
const at = (path) => fileFor('/srv/public', path);
assert.deepEqual(['/a/../../x', '/%2e%2e/x', '/a/../../public-old/x'].map(at), [undefined, undefined, undefined]);
assert.deepEqual(['/a%20b.txt', '/..notes', '/a..b/c'].map(at), ['/srv/public/a b.txt', '/srv/public/..notes', '/srv/public/a..b/c']);`,
  solution: `sed -i.bak "s#return join.*#const path = join(root, decodeURIComponent(urlPath));\\
return path.startsWith(root + '/') ? path : undefined;#" src/static.js`,
};
