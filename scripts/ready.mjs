// The set-up alone, for the scripts that go on to run something else.
import { setUp } from './set-up.mjs';

setUp();
