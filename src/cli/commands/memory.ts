import type { Command } from 'commander';

export function declareMemory(_parent: Command): void {}
