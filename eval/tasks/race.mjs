export default {
  prompt:
    'Under load, the cache calls its loader many times for one key. Make it load each key once. A load that failed must be tried again by the next call.',
  files: {
    'src/cache.js': `export function cached(load) {
  const values = new Map();
  return async (key) => {
    if (!values.get(key)) values.set(key, await load(key));
    return values.get(key);
  };
}
`,
  },
  check: `const { cached } = await import('./src/cache.js');
let calls = 0;
const get = cached(async () => (++calls === 1 ? Promise.reject(new Error('Down')) : 0));
const first = await Promise.allSettled([get('a'), get('a')]);
assert.deepEqual([first.map(({ status }) => status), calls], [['rejected', 'rejected'], 1]);
assert.deepEqual([await Promise.all([get('a'), get('a')]), await get('a'), calls], [[0, 0], 0, 2]);`,
  solution: `cat > src/cache.js <<'END'
export function cached(load) {
  const loads = new Map();
  return (key) => {
    if (!loads.has(key)) loads.set(key, load(key).catch((error) => (loads.delete(key), Promise.reject(error))));
    return loads.get(key);
  };
}
END`,
};
