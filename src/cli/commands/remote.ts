import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareRemote(program: Command): void {
  program
    .command('relay')
    .description('run a relay, through which paired clients reach their Hosts')
    .option('--listen <address>', 'host:port, or the path of a socket', '127.0.0.1:7420')
    .option('--data <file>', "where a lone node keeps its bindings (default: relay.db in Troupe's home)")
    .option('--nats <url>', 'act as one with the other nodes on this NATS, which keeps the bindings')
    .option('--max-connections <count>', 'accept no more than this at once')
    .action(async (options) => (await import('../hosting/relay.ts')).relay(options));

  const load = () => import('../devices.ts');
  declare(program, 'pair', 'print a link that pairs a phone or a browser through a relay', load)
    .option('--relay <url>', 'the relay to use, which is remembered')
    .option(...json);
  const devices = program.command('devices').description('list and revoke paired clients');
  declare(devices, 'list', 'the paired clients, and the relay', load, { isDefault: true }).option(...json);
  declare(devices, 'revoke', 'cut a client off at once', load)
    .argument('<client>', 'its name, or the start of its id')
    // One id in 64 starts with a dash.
    .allowUnknownOption();
}
