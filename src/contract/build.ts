// The bundler defines both. Run from source, as in tests, they are undefined.
declare const TROUPE_VERSION: string | undefined;
declare const TROUPE_BUILT_AT: number | undefined;

export interface Build {
  version: string;
  builtAt: number;
}

export const build: Build = {
  version: typeof TROUPE_VERSION === 'string' ? TROUPE_VERSION : '0.0.0',
  builtAt: typeof TROUPE_BUILT_AT === 'number' ? TROUPE_BUILT_AT : 0,
};
