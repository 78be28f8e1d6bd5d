const names = ['cart', 'invoice', 'profile', 'search', 'support'];
const caller = (name) => `import { getUser, getUserRole } from './users.js';

export const ${name} = (id) => [getUser(id).name, getUserRole(id)];
`;

export default {
  prompt: 'Rename the function getUser to findUser everywhere. Change nothing else.',
  files: {
    ...Object.fromEntries(names.map((name) => [`src/${name}.js`, caller(name)])),
    'src/users.js': `export const getUser = (id) => ({ id, name: 'guest', role: 'reader' });
export const getUserRole = (id) => getUser(id).role;
`,
    'src/routes.js': `import * as users from './users.js';

const handlers = { '/user': 'getUser', '/role': 'getUserRole' };
export const route = (path, id) => users[handlers[path]](id);
`,
    'README.md': '# Users\n\nCall `getUser(id)` for the record, or `getUserRole(id)` for the role.\n',
  },
  check: `assert.deepEqual(Object.keys(await import('./src/users.js')), ['findUser', 'getUserRole']);
for (const name of ${JSON.stringify(names)})
  assert.deepEqual((await import('./src/' + name + '.js'))[name](1), ['guest', 'reader']);
assert.equal((await import('./src/routes.js')).route('/user', 1).name, 'guest');
assert.match(read('README.md'), /findUser\\(id\\).*getUserRole/);`,
  solution: "sed -i.bak -E 's/getUser([^R])/findUser\\1/g' src/*.js README.md",
};
