import type { Command } from 'commander';

export function declareLearning(_parent: Command): void {}
