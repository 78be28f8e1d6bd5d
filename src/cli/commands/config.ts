import type { Command } from 'commander';

export function declareConfig(_parent: Command): void {}
