import type { Command } from 'commander';

export function declareMcp(_parent: Command): void {}
