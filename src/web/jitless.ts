import { config } from 'zod';

// The page's policy forbids `eval`, and reports even zod's probe for it.
config({ jitless: true });
