// Runs with each test file, since the next one may get the same process. Vitest itself restores the spies.
import { afterAll, vi } from 'vitest';

afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});
