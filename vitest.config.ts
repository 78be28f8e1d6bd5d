import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.{ts,tsx}'],
    globalSetup: 'tests/support/build-first.ts',
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
