import { z } from 'zod';
import { count, id } from '../common.ts';
import { read, write } from './declare.ts';

const diskUse = z.object({
  freeBytes: count,
  /** `bytes` is absent where measuring took too long. */
  parts: z.array(z.object({ name: z.string(), paths: z.array(z.string()), bytes: count.optional() })),
  sessions: z.array(
    z.object({ id, projectId: id, title: z.string(), updatedAt: count, archived: z.boolean(), bytes: count }),
  ),
});
export type DiskUse = z.infer<typeof diskUse>;

export const diskMethods = {
  'host.readDiskUse': read({
    doc: "What takes room on the Host's disk, and each Session's share of the store. The largest come first.",
    params: {},
    result: diskUse,
  }),
  'host.backup': write({
    doc: "Copies the profile, but for its keys and pairings, into a new folder on the Host's machine. Work goes on meanwhile.",
    params: { path: z.string().min(1).optional() },
    result: z.object({ path: z.string() }),
  }),
};
