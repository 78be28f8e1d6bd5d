// `npm start` runs the demo, and `npm start -- ARGS` runs `troupe ARGS` where npm was called.
import { delimiter } from 'node:path';
import { setUp } from './set-up.mjs';

setUp();

const { env } = process;
if (env.INIT_CWD) process.chdir(env.INIT_CWD);
env.PWD = process.cwd();

// The agent's commands get this environment, and what npm put in it describes Troupe, not their project.
const folders = env.PATH.split(delimiter);
env.PATH = folders.slice(folders.findIndex((folder) => folder.endsWith('node-gyp-bin')) + 1).join(delimiter);
for (const name of Object.keys(env)) {
  if (/^(npm_(package_|lifecycle_|command$|config_local_prefix$)|INIT_CWD$)/.test(name)) delete env[name];
}

if (process.argv.length === 2) process.argv.push('demo');
await import('../dist/cli.js');
