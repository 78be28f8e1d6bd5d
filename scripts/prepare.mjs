// npm runs this to pack, link or install the package, and also after installing a clone's own dependencies.
import { resolve } from 'node:path';
import { root, setUp } from './set-up.mjs';

const {
  npm_command: command,
  npm_config_global: isGlobal,
  npm_config_local_prefix: project = '/',
} = process.env;
const isOwnInstall = ['ci', 'install'].includes(command) && !isGlobal && resolve(project) === resolve(root);

if (!isOwnInstall) setUp({ withDeclarations: command !== 'link' });
