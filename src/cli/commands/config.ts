import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareConfig(config: Command): void {
  const load = () => import('../config.ts');
  const key = ['<key>', 'such as model, or retry.maxAttempts'] as const;
  const show = declare(
    config.createCommand(),
    'show',
    'the values in force here, and the source of each',
    load,
  );
  config.addCommand(show.option(...json), { isDefault: true });
  declare(config, 'get', 'print one value in force here', load)
    .argument(...key)
    .option(...json);
  declare(config, 'set', 'write one value to config.json, keeping its comments', load)
    .argument(...key)
    .argument('<value>', 'text, a number, true or false, or JSON')
    .option(...json);
  declare(config, 'unset', 'take one value out of config.json', load)
    .argument(...key)
    .option(...json);
  declare(config, 'path', 'print where config.json is', () => import('../hosting/config-path.ts')).option(
    ...json,
  );
  declare(config, 'reload', 'check the config, and load extensions and MCP servers anew', load).option(
    ...json,
  );
  declare(config, 'extensions', 'the extension modules here, and the state of each', load).option(...json);
  declare(config, 'models', "list a provider's models", load)
    .argument('[provider]')
    .option(...json);
  declare(config, 'probe', 'send a model one small request, which may cost money', load)
    .argument('[provider]')
    .argument('[model]')
    .option(...json);
}
