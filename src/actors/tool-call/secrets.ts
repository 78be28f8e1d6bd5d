import type { Env } from '../../contract/common.ts';
import { KnownSecrets } from '../../tools/secrets/known.ts';
import type { Environment } from '../services.ts';

/** What is struck from all that is shown of a Project's files and commands. `env` is its caller's. */
export function secretsOf(
  environment: Environment,
  workDir: string,
  env: Env | undefined,
  fromHooks?: Env,
): KnownSecrets {
  return new KnownSecrets({
    workDir,
    hostEnv: environment.hostEnv,
    env,
    added: { ...environment.variables(), ...fromHooks },
    keys: environment.secrets(env).values,
  });
}
