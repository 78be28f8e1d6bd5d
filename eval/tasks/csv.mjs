export default {
  prompt: 'Implement parse in src/csv.js as docs/format.md describes it. Add no dependency.',
  files: {
    'src/csv.js': "export function parse(text) {\n  throw new Error('Not written yet');\n}\n",
    'docs/format.md': `# The format

\`parse(text)\` gives an array of rows, each an array of strings.

- A row ends with LF or CRLF. The last one need not end.
- Commas part the fields, which may be empty.
- A field in double quotes may hold commas and line ends. Two quotes in it stand for one.
- A byte order mark at the start is dropped.
- A quote that is never closed is an error.
`,
  },
  check: String.raw`const { parse } = await import('./src/csv.js');
assert.deepEqual(parse('\uFEFFa,,c\r\n"x,""y""\n",\n'), [['a', '', 'c'], ['x,"y"\n', '']]);
assert.deepEqual(parse('a\nb'), [['a'], ['b']]);
assert.throws(() => parse('a,"b'));`,
  solution: String.raw`cat > src/csv.js <<'END'
export function parse(given) {
  const text = given.replace(/^\uFEFF/, '').replace(/\r?\n$/, '') + '\n';
  const field = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n)/y;
  const rows = [[]];
  while (field.lastIndex < text.length) {
    const [, quoted, plain, end] = field.exec(text);
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end !== ',') rows.push([]);
  }
  return rows.slice(0, -1);
}
END`,
};
