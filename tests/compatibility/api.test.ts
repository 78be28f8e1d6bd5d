import { expect, test } from 'vitest';
import { apiReport } from '../../scripts/api/report.ts';

// `npm run api` is this file with `--update`, which writes the report.
test('the public API is as reported; if the change is meant, run `npm run api`', { timeout: 180_000 }, () =>
  expect(apiReport()).toMatchFileSnapshot('api.txt'),
);
