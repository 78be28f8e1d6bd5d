// The `TROUPE_` variables that stand for keys of the config.
import { z } from 'zod';
import type { Env } from './common.ts';
import type { Config } from './config.ts';
import type { SettingsOverrides } from './settings.ts';

const [text, number, boolean] = [z.string(), z.coerce.number(), z.stringbool()];

/** The keys that a Session can have for itself, and how each variable's text is read. */
const ofSession = {
  provider: text,
  model: text,
  effort: text,
  planModeEffort: text,
  permissionMode: text,
  maxIterations: number,
  maxCostUsd: number,
  compactionThreshold: number,
} satisfies Partial<Record<keyof SettingsOverrides, z.ZodType>>;

const ofHost = {
  check: text,
  shell: text,
  sandbox: text,
  sandboxNetwork: boolean,
  listen: text,
} satisfies Partial<Record<keyof Config, z.ZodType>>;

const readers = { ...ofSession, ...ofHost };
export type VariableKey = keyof typeof readers;
export type SessionKey = keyof typeof ofSession;

export const sessionKeys = Object.keys(ofSession) as SessionKey[];
export const hostKeys = Object.keys(ofHost) as VariableKey[];
export const variableKeys = [...sessionKeys, ...hostKeys];

export function variableOf(key: string): string {
  return `TROUPE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

/** Nothing for an empty one. Text that can't be read stays text, for the key's own schema to refuse. */
export function readVariable(key: VariableKey, env: Env): string | number | boolean | undefined {
  const given = env[variableOf(key)]?.trim();
  return given ? (readers[key].safeParse(given).data ?? given) : undefined;
}
