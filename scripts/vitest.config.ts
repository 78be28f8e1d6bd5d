// Scripts that borrow the tests' helpers, and are no part of `npm test`.
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['scripts/**/*.script.ts'], testTimeout: 300_000, hookTimeout: 1_200_000 },
});
